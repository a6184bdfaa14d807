#include "base/utc_time.hpp"

#include <fmt/core.h>

#include <cstring>
#include <ctime>

namespace postern {

std::optional<std::chrono::sys_seconds> parse_time(std::string_view text) {
    using namespace std::chrono;
    const std::string terminated(text);
    std::tm parts{};
    const char* rest = ::strptime(terminated.c_str(), "%Y-%m-%d", &parts);
    if (!rest) return std::nullopt;
    const auto take = [&](const char* format) {
        const char* after = ::strptime(rest, format, &parts);
        if (after) rest = after;
        return after != nullptr;
    };
    if (take("T%H:%M") || take(" %H:%M")) {
        if (take(":%S") && *rest == '.') rest += 1 + std::strspn(rest + 1, "0123456789");
        take("%z");
    }
    const auto date = year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
    if (rest != terminated.c_str() + terminated.size() || !date.ok()) return std::nullopt;
    return sys_days(date) + hours(parts.tm_hour) + minutes(parts.tm_min) + seconds(parts.tm_sec - parts.tm_gmtoff);
}

std::string time_text(std::chrono::sys_seconds time) {
    using namespace std::chrono;
    const auto midnight = floor<days>(time);
    const year_month_day date(midnight);
    const hh_mm_ss clock(time - midnight);
    return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", int{date.year()}, unsigned{date.month()},
                       unsigned{date.day()}, clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

}  // namespace postern
