#pragma once

#include <string_view>

#include "policy/layers/yaml_tree.hpp"

namespace postern::policy {

// Gives the tree that parse_yaml() does, for a preset that is built in and so needs none of its checks and advice.
// yaml-cpp would add 1.5 ms to a start for each large preset. `file` must outlive the result.
YamlNode parse_built_in_yaml(std::string_view text, std::string_view file);

}  // namespace postern::policy
