#include "policy/layers/preset_places.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/paths/regions.hpp"
#include "policy/layers/yaml_reading.hpp"
#include "policy/pasted_url.hpp"

namespace postern::policy {
namespace {

std::string believed_variable(const std::string& name, const PresetContext& context, Preset& preset) {
    const char* const value = context.trusts_variables ? std::getenv(name.c_str()) : nullptr;
    if (!value || !*value) return {};
    preset.followed_variable = name;
    return value;
}

void move_paths(YamlNode& node, std::string_view from, const std::string& to) {
    for (const std::string_view home : {"~", "{home}"}) {
        const auto start = std::string(home).append(from.substr(1));
        if (node.text == start || node.text.starts_with(start + '/')) node.text.replace(0, start.size(), to);
    }
    for (auto& item : node.items) move_paths(item, from, to);
}

void add_api_host(std::string_view url, const Source& source, Preset& preset) {
    const auto parts = PastedUrl::split(url);
    const auto destination = Destination::parse(parts.authority, 443);
    const auto is_listed = [&](const Rule& rule) { return rule.hosts.matches(*destination); };
    if (parts.scheme != "https" || !destination) return;
    if (std::ranges::none_of(preset.layer.settings.allow, is_listed))
        preset.layer.settings.allow.push_back(Rule::of(*destination, source));
    for (auto& token : preset.layer.tokens)
        if (std::ranges::none_of(token.hosts, is_listed)) token.hosts.push_back(Rule::of(*destination, source));
}

}  // namespace

std::optional<YamlNode> with_moved_folder(const YamlNode& root, const PresetContext& context, Preset& preset) {
    std::string usual;
    std::string below;
    std::string beside;  // a file that moves into the folder
    std::filesystem::path folder;
    read_entries(root, [&](const YamlNode& key, const YamlNode& map) {
        if (key.text != "moved_by") return;
        read_keys(map, {{"folder", [&](const auto& node) { usual = read_text(node); }},
                        {"variable", [&](const auto& node) { folder = believed_variable(node.text, context, preset); }},
                        {"with", [&](const auto& node) { beside = read_text(node); }},
                        {"below", [&](const auto& node) { below = read_text(node); }}});
    });
    if (folder.empty() || !usual.starts_with("~/")) return std::nullopt;
    const PathBase base{context.folders.home, context.workspace};
    folder = base.resolve((below.empty() ? folder : folder / below).native());
    if (is_within(with_links_resolved(base.home), with_links_resolved(folder)))
        throw Error("$" + preset.followed_variable + " names all of your home folder: give the tool one of its own");
    YamlNode moved = root;
    move_paths(moved, usual, folder.native());
    if (!beside.empty()) move_paths(moved, beside, folder / std::filesystem::path(beside).filename());
    return moved;
}

void read_base_url(const YamlNode& map, const PresetContext& context, Preset& preset) {
    const PathBase base{context.folders.home, context.workspace};
    const auto from_variable = [&](const YamlNode& item) {
        add_api_host(believed_variable(read_text(item), context, preset), item.source(), preset);
    };
    // The tool's folder may be writable, but its preset protects the settings in it.
    const auto from_file = [&](const YamlNode& name, const YamlNode& pattern) {
        const auto file = base.resolve(read_text(name));
        const RegistrySource source{.files = {file}, .patterns = {pattern.text}};
        const auto urls = source.search_files();
        if (urls.empty() || (context.could_be_planted && context.could_be_planted(file.parent_path().parent_path())))
            return;
        for (const auto& url : urls) add_api_host(url, name.source(), preset);
    };
    read_keys(map, {{"variables", [&](const auto& list) { read_items(list, from_variable); }},
                    {"files", [&](const auto& files) { read_entries(files, from_file); }}});
}

}  // namespace postern::policy
