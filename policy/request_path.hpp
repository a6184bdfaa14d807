#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/path_pattern.hpp"

namespace postern::policy {

// A target goes to the origin byte for byte, and origins differ in how they read it: some take %2f for a slash, some
// drop ";parameters". This gives each such reading of its path; an ordinary path has one. It gives none for a path
// that could mean yet more: one with dot segments, backslashes, control characters, or broken or double escapes.
std::vector<Segments> path_readings(std::string_view target);

// No result for a broken escape.
std::optional<std::string> percent_decoded(std::string_view text);

}  // namespace postern::policy
