#include "policy/saving.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <set>

#include "base/byte_order_mark.hpp"
#include "base/fd.hpp"
#include "base/paths/private_folder.hpp"
#include "base/replace_file.hpp"
#include "base/text.hpp"
#include "policy/layers/policy_file.hpp"
#include "policy/layers/project.hpp"
#include "policy/rule_index.hpp"

namespace postern::policy {
namespace {

using RuleTexts = std::set<std::string>;

std::string block_items(const RuleTexts& rules, std::string_view indent) {
    std::string text;
    for (const auto& rule : rules) text += fmt::format("{}- {}\n", indent, yaml_value(rule));
    return text;
}

// In quotes, so that a policy written as JSON stays JSON.
std::string flow_items(const RuleTexts& rules) {
    std::string text;
    for (const auto& rule : rules) text += fmt::format("{}\"{}\"", text.empty() ? "" : ", ", rule);
    return text;
}

std::string indent_at(const std::string& text, std::size_t offset) {
    const auto line_start = offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
    std::string indent(offset - line_start, ' ');
    return indent;
}

void add_key(std::string& text, const YamlNode& root, const std::string& key, const RuleTexts& rules) {
    if (root.is_flow) {
        text.insert(root.offset + 1,
                    fmt::format("\"{}\": [{}]{}", key, flow_items(rules), root.items.empty() ? "" : ", "));
        return;
    }
    const auto indent = root.items.empty() ? "" : indent_at(text, root.offset);
    text += indent + key + ":\n" + block_items(rules, indent + "  ");
}

void add_to_value(std::string& text, const YamlNode& key, const YamlNode& value, const RuleTexts& rules) {
    if (value.kind == YamlNode::Kind::text) {
        const bool is_quoted = text[value.offset] == '"' || text[value.offset] == '\'';
        const auto list = fmt::format("[{}, {}]", yaml_value(value.text), flow_items(rules));
        text.replace(value.offset, value.text.size() + (is_quoted ? 2 : 0), list);
    } else if (value.is_flow) {
        text.insert(value.offset + 1, flow_items(rules) + (value.items.empty() ? "" : ", "));
    } else if (value.kind == YamlNode::Kind::null) {
        // It is placed at the next key, unless it is spelt out as ~ or null.
        if (value.line == key.line) text.erase(value.offset, text.find_first_of(" \n", value.offset) - value.offset);
        text.insert(text.find('\n', key.offset) + 1, block_items(rules, indent_at(text, key.offset) + "  "));
    } else {
        const auto last =
            std::ranges::find(value.items.rbegin(), value.items.rend(), YamlNode::Kind::text, &YamlNode::kind);
        const auto after = last == value.items.rend() ? value.offset : last->offset;
        text.insert(text.find('\n', after) + 1, block_items(rules, indent_at(text, value.offset)));
    }
}

// Null if `map` has no such key. The value is the next node.
const YamlNode* key_in(const YamlNode& map, std::string_view key) {
    for (std::size_t index = 0; index + 1 < map.items.size(); index += 2)
        if (map.items[index].text == key) return &map.items[index];
    return nullptr;
}

// Returns false if `map` has no such key.
bool add_to_list(std::string& text, const YamlNode& map, std::string_view key, const RuleTexts& rules) {
    const auto* found = key_in(map, key);
    // If the list is shared, the rules would go wherever else it is used.
    if (found && !found[1].is_shared) add_to_value(text, *found, found[1], rules);
    return found != nullptr;
}

void add_under_files(std::string& text, const YamlNode& root, const std::string& key, const RuleTexts& paths) {
    const auto* files = key_in(root, "files");
    const auto block = [&](const std::string& indent) {
        return indent + key + ":\n" + block_items(paths, indent + "  ");
    };
    if (!files && root.is_flow) {
        text.insert(root.offset + 1, fmt::format(R"("files": {{"{}": [{}]}}{})", key, flow_items(paths),
                                                 root.items.empty() ? "" : ", "));
    } else if (!files) {
        const auto indent = root.items.empty() ? "" : indent_at(text, root.offset);
        text += indent + "files:\n" + block(indent + "  ");
    } else if (const auto& map = files[1]; map.is_shared || add_to_list(text, map, key, paths)) {
        return;
    } else if (map.is_flow) {
        add_key(text, map, key, paths);
    } else {
        const auto indent = map.items.empty() ? indent_at(text, files->offset) + "  " : indent_at(text, map.offset);
        text.insert(text.find('\n', files->offset) + 1, block(indent));
    }
}

// Edits the text, since writing the tree out again would lose the comments.
std::string edited(std::string_view existing, const std::string& name, const std::string& key, const RuleTexts& rules) {
    if (rules.empty()) return std::string(existing);
    auto text = clean_yaml(existing);
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
    const auto root = parse_yaml(text, name);
    if (key == "show" || key == "write") {
        add_under_files(text, root, key, rules);
    } else if (!add_to_list(text, root, key, rules)) {
        add_key(text, root, key, rules);
    }
    if (existing.find("\r\n") != std::string_view::npos) boost::replace_all(text, "\n", "\r\n");
    return existing.starts_with(byte_order_mark) ? std::string(byte_order_mark) + text : text;
}

struct Lists {
    RuleTexts presets;
    RuleTexts allow;
    RuleTexts show;
    RuleTexts write;

    bool operator==(const Lists&) const = default;
};

Lists lists_of(const Policy& policy) {
    Lists lists;
    for (const auto& preset : policy.presets) lists.presets.insert(preset.value);
    for (const auto& rule : policy.allow) lists.allow.insert(rule.text);
    for (const auto& path : policy.files.show) lists.show.insert(path.value);
    for (const auto& path : policy.files.write) lists.write.insert(path.value);
    return lists;
}

Policy settings_in(std::string_view text, const std::string& name) {
    return parse_policy(text, name, PathBase::nowhere()).settings;
}

bool has_just(std::string_view text, const Lists& wanted) {
    try {
        return lists_of(settings_in(text, {})) == wanted;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

bool can_be_saved(std::string_view path) {
    return path == printable(path) && path == trimmed(path) &&
           path.find_first_of("\"\\*?[]{}$") == std::string_view::npos;
}

std::string with_additions(std::string_view existing, const std::string& name, const Additions& additions) {
    const auto before = settings_in(existing, name);
    const RuleIndex index(before.allow);
    auto wanted = lists_of(before);
    Lists added;
    for (const auto& preset : additions.presets)
        if (wanted.presets.insert(preset).second) added.presets.insert(preset);
    for (const auto& destination : additions.destinations)
        if (!index.find(destination).whole) added.allow.insert(rule_for(destination));
    wanted.allow.insert(added.allow.begin(), added.allow.end());
    for (const auto& path : additions.show)
        if (wanted.show.insert(PathBase::nowhere().resolve(path)).second) added.show.insert(path);
    for (const auto& path : additions.write)
        if (wanted.write.insert(PathBase::nowhere().resolve(path)).second) added.write.insert(path);
    auto text = edited(edited(existing, name, "presets", added.presets), name, "allow", added.allow);
    text = edited(edited(text, name, "show", added.show), name, "write", added.write);
    if (!has_just(text, wanted)) {
        throw Error(
            fmt::format("cannot add to {} as it is laid out; add these yourself: presets: [{}], allow: [{}], files: "
                        "{{show: [{}], write: [{}]}}",
                        printable(name), flow_items(added.presets), flow_items(added.allow), flow_items(added.show),
                        flow_items(added.write)));
    }
    return text.empty() ? "allow: []\n" : text;
}

std::filesystem::path save_approval(const UserFolders& folders, const Destination& destination) {
    make_private_folder(folders.config);
    // Two runs may save at once.
    const auto failure = "cannot lock " + folders.config.native();
    const Fd folder(checked(::open(folders.config.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), failure));
    checked(TEMP_FAILURE_RETRY(::flock(folder.get(), LOCK_EX)), failure);

    auto file = folders.config / "policy.yaml";
    replace_file(file,
                 with_additions(read_policy_if_present(file).value_or(""), file, {.destinations = {destination}}));
    return file;
}

}  // namespace postern::policy
