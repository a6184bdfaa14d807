#pragma once

#include <initializer_list>
#include <string_view>

#include "policy/layers/yaml_tree.hpp"

namespace postern::policy {

// A map with at least those of `keys` that the preset has at its top level, for a look at it before it is loaded.
// Parsing whole presets again would slow every start. `name` must outlive the result. Throws Error.
YamlNode preset_entries(std::string_view name, std::initializer_list<std::string_view> keys);

}  // namespace postern::policy
