#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace postern {

// RFC 3339, to the second. The time may be left out or cut short after the minutes, and without an offset it is UTC.
std::optional<std::chrono::sys_seconds> parse_time(std::string_view text);

std::string time_text(std::chrono::sys_seconds time);  // "2027-01-02T08:10:11Z"

}  // namespace postern
