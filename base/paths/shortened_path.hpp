#pragma once

#include <string>
#include <string_view>

namespace postern {

// For people: relative to the workspace, or with "~", where that is shorter. All three are absolute.
std::string shortened_path(std::string_view path, std::string_view workspace, std::string_view home);

}  // namespace postern
