#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/embedded_file.hpp"
#include "policy/layers/yaml_tree.hpp"

// A preset is built in, or is presets/NAME.yaml beside the administrator's or the user's policy.
namespace postern::policy {

std::span<const EmbeddedFile> preset_files();  // configs/presets, as built in
std::vector<std::string_view> preset_names();  // of those
std::vector<std::string> all_preset_names();

struct PresetFile {
    std::string text;
    std::filesystem::path path;  // empty if it is built in

    // `source` must outlive the result. Throws Error.
    YamlNode parse(std::string_view source) const;
};

// These throw Error, with the names that there are.
PresetFile find_preset(std::string_view name);
std::string preset_text(std::string_view name);

// `named_in` is the file that has the name, if any.
std::string parse_preset_name(std::string_view text, std::string_view named_in = {});

}  // namespace postern::policy
