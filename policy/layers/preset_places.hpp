#pragma once

#include <optional>

#include "policy/layers/presets.hpp"
#include "policy/layers/yaml_tree.hpp"

// Where the user has put a preset's tool: its folder, and its API.
namespace postern::policy {

// Follows `moved_by`. Gives nothing if the tool's folder is the usual one.
std::optional<YamlNode> with_moved_folder(const YamlNode& root, const PresetContext& context, Preset& preset);

// Follows `base_url`: each URL that it finds is allowed, and gets the preset's tokens.
void read_base_url(const YamlNode& map, const PresetContext& context, Preset& preset);

}  // namespace postern::policy
