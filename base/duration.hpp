#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace postern {

// "90s", "10m", "1h30m", "7d", "2w". A number needs its unit, except for 0.
std::optional<std::chrono::seconds> parse_duration(std::string_view text);

}  // namespace postern
