#include "audit/timestamp.hpp"

#include <fmt/core.h>

#include <chrono>

namespace postern {

std::string_view Timestamp::now() {
    namespace time = std::chrono;
    const auto moment = time::system_clock::now();
    const auto second = time::floor<time::seconds>(moment);
    if (second.time_since_epoch().count() != second_) {
        second_ = second.time_since_epoch().count();
        const auto day = time::floor<time::days>(second);
        const time::year_month_day date(day);
        const time::hh_mm_ss clock(second - day);
        text_ =
            fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.000Z", int{date.year()}, unsigned{date.month()},
                        unsigned{date.day()}, clock.hours().count(), clock.minutes().count(), clock.seconds().count());
    }
    auto rest = time::floor<time::milliseconds>(moment - second).count();
    for (auto digit = text_.rbegin() + 1; *digit != '.'; ++digit, rest /= 10)
        *digit = static_cast<char>('0' + rest % 10);
    return text_;
}

}  // namespace postern
