#include "policy/layers/preset_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/paths/regions.hpp"
#include "base/paths/user_folders.hpp"
#include "base/text.hpp"
#include "policy/layers/built_in_yaml.hpp"
#include "policy/layers/project.hpp"
#include "policy/layers/self_hosted.hpp"
#include "policy/layers/yaml_reading.hpp"

namespace postern::policy {
namespace {

constexpr std::string_view administrators_folder = "/etc/postern";

std::string_view name_of_preset(const EmbeddedFile& file) {
    return file.name.substr(0, file.name.rfind('.'));
}

// A file whose name is not in lower case, or that ends in .yml, is found too.
std::vector<std::pair<std::string, std::filesystem::path>> own_preset_files() {
    std::vector<std::pair<std::string, std::filesystem::path>> files;
    for (const auto& folder : {std::filesystem::path(administrators_folder), UserFolders::from_environment().config}) {
        std::error_code missing;
        for (const auto& entry : std::filesystem::directory_iterator(folder / "presets", missing)) {
            const auto ending = lowered(entry.path().extension().native());
            if (ending == ".yaml" || ending == ".yml") files.emplace_back(lowered(entry.path().stem().native()), entry);
        }
    }
    return files;
}

}  // namespace

YamlNode PresetFile::parse(std::string_view source) const {
    return path.empty() ? parse_built_in_yaml(text, source) : parse_yaml(text, source, Source::Kind::preset);
}

std::vector<std::string_view> preset_names() {
    std::vector<std::string_view> names;
    std::ranges::transform(preset_files(), std::back_inserter(names), name_of_preset);
    std::ranges::sort(names);
    return names;
}

std::vector<std::string> all_preset_names() {
    std::set<std::string> names;
    for (const auto name : preset_names()) names.emplace(name);
    for (const auto& [name, path] : own_preset_files()) names.insert(name);
    return {names.begin(), names.end()};
}

PresetFile find_preset(std::string_view name) {
    std::vector<PresetFile> found;
    for (const auto& file : preset_files())
        if (name_of_preset(file) == name) found.push_back({std::string(file.content)});
    for (const auto& [own_name, path] : own_preset_files()) {
        if (own_name != name) continue;
        if (!found.empty()) {
            throw Error(
                printable(fmt::format("{} has the name of {}: rename it", path.native(),
                                      found.front().path.empty() ? "a built-in preset" : found.front().path.native())));
        }
        found.push_back({read_project_policy(path), path});
    }
    if (!found.empty()) return std::move(found.front());
    const auto names = all_preset_names();
    throw Error(fmt::format("unknown preset '{}'{}", printable(name),
                            suggestions(name, std::vector<std::string_view>(names.begin(), names.end()))));
}

std::string preset_text(std::string_view name) {
    return find_preset(without_host(name)).text;
}

std::string parse_preset_name(std::string_view text, std::string_view named_in) {
    auto name = canonical_preset_name(text);
    const auto path = find_preset(without_host(name)).path.native();
    // It would count below the administrator's lock.
    if (is_within(named_in, administrators_folder) && !path.empty() && !is_within(path, administrators_folder))
        throw Error(printable(fmt::format("the administrator's policy cannot use a user's preset, {}", path)));
    return name;
}

}  // namespace postern::policy
