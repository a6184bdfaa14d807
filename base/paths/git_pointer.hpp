#pragma once

#include <string>
#include <string_view>

#include "base/paths/path_resolver.hpp"

namespace postern {

// Where a file of git's such as .git or gitdir leads. Empty if it does not start with `prefix`.
std::string pointer_in(const std::string& file, std::string_view prefix, Resolver& resolve);

}  // namespace postern
