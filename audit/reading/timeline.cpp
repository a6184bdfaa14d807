#include "audit/reading/timeline.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/limits.hpp"

namespace postern::audit {

Outcomes& Outcomes::operator+=(const Outcomes& more) {
    allowed += more.allowed;
    failed += more.failed;
    blocked += more.blocked;
    return *this;
}

void Timeline::add(std::chrono::sys_seconds time, const Outcomes& outcomes) {
    bars_[start_of(time)] += outcomes;
    while (std::cmp_greater_equal((bars_.rbegin()->first - bars_.begin()->first) / step_, limits::timeline_bars))
        widen();
}

std::chrono::sys_seconds Timeline::start_of(std::chrono::sys_seconds time) const {
    return time - (time.time_since_epoch() % step_ + step_) % step_;
}

// Each step is a multiple of the one before, so bars merge exactly.
void Timeline::widen() {
    using namespace std::chrono_literals;
    static constexpr std::array<std::chrono::seconds, 10> round_steps = {5s, 15s, 1min, 5min, 15min,
                                                                         1h, 3h,  6h,   12h,  24h};
    const auto* next = std::ranges::upper_bound(round_steps, step_);
    step_ = next == round_steps.end() ? step_ * 2 : *next;
    for (const auto& [time, outcomes] : std::exchange(bars_, {})) bars_[start_of(time)] += outcomes;
}

}  // namespace postern::audit
