#include "certs/npm_roots.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace postern::certs {
namespace {

namespace fs = std::filesystem;

std::string value_or_empty(const VariableLookup& lookup, const std::string& name) {
    const char* value = lookup(name.c_str());
    return value ? value : "";
}

// npm reads its variables in either case.
std::vector<std::string> npm_variable(const VariableLookup& lookup, const std::string& name) {
    std::vector values{value_or_empty(lookup, name), value_or_empty(lookup, lowered(name))};
    std::erase(values, "");
    return values;
}

// The system's bundle gains the authority where it lies. A file that points to further settings counts, which spares
// following it, unless they are the system's, as in Debian's npm.
bool may_replace_roots(const fs::path& file) {
    return std::ranges::any_of(settings_in(file), [](const auto& setting) {
        const auto& [key, value] = setting;
        if (key == "cafile") return !is_among(value, system_bundles());
        return key == "ca" || key == "ca[]" || key == "userconfig" || (key == "globalconfig" && value != "/etc/npmrc");
    });
}

// The user's settings, the global ones under each prefix, and those that are built into npm.
std::set<fs::path> npm_settings_outside_projects(const VariableLookup& lookup) {
    const fs::path home = value_or_empty(lookup, "HOME");
    const fs::path config_home = value_or_empty(lookup, "XDG_CONFIG_HOME");
    std::set<fs::path> files{home / ".npmrc", (config_home.empty() ? home / ".config" : config_home) / "pnpm/rc"};
    for (const auto* name : {"NPM_CONFIG_USERCONFIG", "NPM_CONFIG_GLOBALCONFIG"})
        for (const auto& file : npm_variable(lookup, name)) files.insert(file);

    auto prefixes = npm_variable(lookup, "NPM_CONFIG_PREFIX");
    prefixes.insert(prefixes.end(), {"/", value_or_empty(lookup, "PREFIX")});
    for (const auto& file : files)
        for (auto& [key, value] : settings_in(file))
            if (key == "prefix") prefixes.push_back(std::move(value));
    const auto path = value_or_empty(lookup, "PATH");
    for (const fs::path folder : split_list(path, ':')) {
        for (const auto& node : existing_paths({folder / "node"})) prefixes.push_back(node.parent_path().parent_path());
        for (const auto& npm : existing_paths({folder / "npm"}))
            files.insert(npm.parent_path().parent_path() / "npmrc");
    }
    for (const auto& prefix : prefixes)
        if (!prefix.empty()) files.insert(path_in_setting(prefix, home) / "etc/npmrc");
    return files;
}

}  // namespace

bool npm_replaces_roots(const VariableLookup& lookup, std::span<const std::string> project_files) {
    return !npm_variable(lookup, "NPM_CONFIG_CA").empty() || !npm_variable(lookup, "NPM_CONFIG_CAFILE").empty() ||
           std::ranges::any_of(npm_settings_outside_projects(lookup), may_replace_roots) ||
           std::ranges::any_of(project_files, may_replace_roots);
}

}  // namespace postern::certs
