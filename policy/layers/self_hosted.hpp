#pragma once

#include <string>
#include <string_view>

#include "policy/layers/yaml_tree.hpp"

// A preset called NAME@HOST is the `self_hosted:` part of NAME, with the host filled in. If NAME has `each_registry:`,
// it is NAME with that one registry, which may have a path or be served by http://.
namespace postern::policy {

std::string_view without_host(std::string_view preset);

// With its host in the canonical spelling. Throws Error.
std::string canonical_preset_name(std::string_view preset);

// The URL that follows the @, with no slash at its end. Throws Error.
std::string registry_of_preset(std::string_view preset);

// What to read of the preset's file. Throws Error.
YamlNode part_for_host(YamlNode root, std::string_view preset);

}  // namespace postern::policy
