#pragma once

#include <functional>

#include "policy/layers/yaml_tree.hpp"
#include "policy/policy.hpp"

namespace postern::policy {

// Reads a preset's `agent:`. Only a built-in one may name settings, since postern writes to their copies.
void read_agent_preset(const YamlNode& map, bool is_built_in,
                       const std::function<std::filesystem::path(const YamlNode&)>& path_of, Policy& settings);

}  // namespace postern::policy
