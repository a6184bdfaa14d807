#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/embedded_file.hpp"
#include "base/paths/user_folders.hpp"
#include "policy/layers/layer.hpp"

namespace postern::policy {

std::span<const EmbeddedFile> preset_files();  // configs/presets, as built in
std::vector<std::string_view> preset_names();
std::string parse_preset_name(std::string_view text);  // throws Error, with the names that there are
std::string_view preset_text(std::string_view name);

// The presets that open this destination, the narrowest first. npm's is never among them, since that would start npm.
std::vector<std::string> presets_allowing(const Destination& destination);

// What presets are filled in from.
struct PresetContext {
    UserFolders folders;
    std::filesystem::path workspace;
    // The URLs of the user's own npm registries, the default one first. Called only for a preset that needs them.
    std::function<std::vector<std::string>()> npm_registries;
};

struct Preset {
    std::string about;
    Layer layer;
};

Preset load_preset(std::string_view name, const PresetContext& context);

}  // namespace postern::policy
