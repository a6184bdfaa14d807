#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace postern::launcher {

// `other` with the members changed that `after` changed in `before`, as if its writer had come second and had read
// `other` first. Nothing unless all three are JSON objects.
std::optional<std::string> merged_json(std::string_view before, std::string_view after, std::string_view other);

}  // namespace postern::launcher
