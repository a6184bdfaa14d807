#pragma once

#include <string_view>
#include <vector>

#include "policy/layers/layer.hpp"
#include "policy/layers/yaml_reading.hpp"

namespace postern::policy {

// Parses a policy file, which messages and sources call `name`. Throws Error, with the line.
Layer parse_policy(std::string_view text, std::string_view name, const PathBase& base);

// The keys that files, their `commands:` and presets all have. The readers keep both references.
std::vector<KeyReader> shared_keys(Layer& layer, const PathBase& base);

// A map from names to secrets. Only a preset's may be `automatic`.
void read_secrets(const YamlNode& map, const PathBase& base, bool of_preset, std::vector<SecretDraft>& secrets);

}  // namespace postern::policy
