#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/paths/user_folders.hpp"
#include "policy/layers/layer.hpp"
#include "policy/layers/preset_files.hpp"
#include "policy/layers/registry_source.hpp"

namespace postern::policy {

// What presets are filled in from.
struct PresetContext {
    UserFolders folders;
    std::filesystem::path workspace;
    std::function<std::vector<std::string>(const RegistrySource&)> find_registries;
    std::function<bool(const std::filesystem::path&)> could_be_planted;  // unset where nothing is put in force
    bool trusts_variables = true;
};

struct Preset {
    std::string about;
    Layer layer;
    std::string followed_variable;  // one that has moved its folder or its API
    std::size_t fixed_rules = 0;    // how many of its allow rules come before those for registries
};

Preset load_preset(std::string_view name, const PresetContext& context);

// These load nothing, and so start no program. The second looks at the presets that it names, too.
bool is_agents_preset(std::string_view name);
bool leads_to_agents_preset(std::string name);

// Knows which hosts each preset opens, to propose one in place of a rule.
class PresetCatalog {
public:
    explicit PresetCatalog(const PresetContext& context);  // leaves out a preset that does not load

    // The narrowest first. One path on a shared host says little about the tool, so it does not count.
    std::vector<std::string> allowing(const Destination& destination) const;

    // Whether a preset opens it whatever the settings of the machine are.
    bool has_fixed_rule(const Destination& destination) const;

    // Whether the preset has any rule for it. Of NAME@HOST, only the rules that NAME always has count.
    bool mentions(const std::string& preset, const Destination& destination) const;

private:
    std::map<std::string, std::vector<Rule>> rules_;
    std::map<std::string, std::vector<Rule>> fixed_rules_;
};

// For advice while a command runs. It starts no program, so it knows a registry only from a settings file.
PresetCatalog presets_for_advice();

}  // namespace postern::policy
