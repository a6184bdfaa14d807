#pragma once

#include <chrono>
#include <cstdint>
#include <map>

namespace postern::audit {

struct Outcomes {
    std::uint64_t allowed = 0;
    std::uint64_t failed = 0;
    std::uint64_t blocked = 0;

    std::uint64_t total() const { return allowed + failed + blocked; }
    Outcomes& operator+=(const Outcomes& more);
    bool operator==(const Outcomes&) const = default;
};

// Outcomes over time, in steps that grow so that the whole span fits in limits::timeline_bars.
class Timeline {
public:
    void add(std::chrono::sys_seconds time, const Outcomes& outcomes);

    std::chrono::seconds step() const { return step_; }
    const std::map<std::chrono::sys_seconds, Outcomes>& bars() const { return bars_; }  // by start; no empty ones

private:
    std::chrono::sys_seconds start_of(std::chrono::sys_seconds time) const;
    void widen();

    std::chrono::seconds step_{1};
    std::map<std::chrono::sys_seconds, Outcomes> bars_;
};

}  // namespace postern::audit
