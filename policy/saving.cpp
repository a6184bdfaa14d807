#include "policy/saving.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/byte_order_mark.hpp"
#include "base/fd.hpp"
#include "base/paths/private_folder.hpp"
#include "base/replace_file.hpp"
#include "base/shell_words.hpp"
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

using KeyPath = std::span<const std::string>;

std::string block_entry(KeyPath keys, const RuleTexts& rules, const std::string& indent) {
    if (keys.empty()) return block_items(rules, indent);
    return fmt::format("{}{}:\n{}", indent, yaml_value(keys.front()),
                       block_entry(keys.subspan(1), rules, indent + "  "));
}

std::string flow_entry(KeyPath keys, const RuleTexts& rules) {
    const auto value =
        keys.size() == 1 ? '[' + flow_items(rules) + ']' : '{' + flow_entry(keys.subspan(1), rules) + '}';
    return fmt::format("\"{}\": {}", keys.front(), value);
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

// `holder` is the key whose value `map` is, and null for the file's own.
void add_below(std::string& text, const YamlNode* holder, const YamlNode& map, KeyPath keys, const RuleTexts& rules) {
    if (const auto* found = key_in(map, keys.front())) {
        if (found[1].is_shared) return;  // the rules would go wherever else it is used
        if (keys.size() == 1) add_to_value(text, *found, found[1], rules);
        if (keys.size() > 1) add_below(text, found, found[1], keys.subspan(1), rules);
    } else if (map.is_flow) {
        text.insert(map.offset + 1, flow_entry(keys, rules) + (map.items.empty() ? "" : ", "));
    } else if (!holder) {
        text += block_entry(keys, rules, map.items.empty() ? "" : indent_at(text, map.offset));
    } else {
        const auto indent = map.items.empty() ? indent_at(text, holder->offset) + "  " : indent_at(text, map.offset);
        text.insert(text.find('\n', holder->offset) + 1, block_entry(keys, rules, indent));
    }
}

// Edits the text, since writing the tree out again would lose the comments.
std::string edited(std::string_view existing, const std::string& name, KeyPath keys, const RuleTexts& rules) {
    if (rules.empty()) return std::string(existing);
    auto text = clean_yaml(existing);
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
    add_below(text, nullptr, parse_yaml(text, name), keys, rules);
    if (existing.find("\r\n") != std::string_view::npos) boost::replace_all(text, "\n", "\r\n");
    return existing.starts_with(byte_order_mark) ? std::string(byte_order_mark) + text : text;
}

// By the keys that lead to them. None is empty.
using Lists = std::map<std::vector<std::string>, RuleTexts>;

std::vector<std::string> keys_below(std::vector<std::string> entry, std::initializer_list<const char*> keys) {
    entry.insert(entry.end(), keys.begin(), keys.end());
    return entry;
}

std::vector<std::string> keys_of(const CommandLayer& entry) {
    if (entry.kind == CommandLayer::Kind::agent) return {"agent"};
    if (entry.kind == CommandLayer::Kind::server) return {"mcp", entry.words.front()};
    return {"commands", shell_line(entry.words)};
}

void add_lists(Lists& lists, const Layer& layer, const std::vector<std::string>& entry) {
    const auto& policy = layer.settings;
    for (const auto& preset : policy.presets) lists[keys_below(entry, {"presets"})].insert(preset.value);
    for (const auto& rule : policy.allow) lists[keys_below(entry, {"allow"})].insert(rule.text);
    for (const auto& path : policy.files.show) lists[keys_below(entry, {"files", "show"})].insert(path.value);
    for (const auto& path : policy.files.write) lists[keys_below(entry, {"files", "write"})].insert(path.value);
    for (const auto& inner : layer.commands) add_lists(lists, inner.layer, keys_of(inner));
}

Lists lists_in(std::string_view text, const std::string& name) {
    Lists lists;
    add_lists(lists, parse_policy(text, name, PathBase::nowhere()), {});
    return lists;
}

// Those that hold for this entry.
std::vector<Rule> rules_in(const Lists& lists, const std::vector<std::string>& entry) {
    std::vector<Rule> rules;
    for (const auto& keys : {keys_below({}, {"allow"}), keys_below(entry, {"allow"})})
        if (const auto found = lists.find(keys); found != lists.end())
            for (const auto& text : found->second) rules.push_back(Rule::parse(text, Purpose::allow, {}));
    return rules;
}

bool has_just(std::string_view text, const Lists& wanted) {
    try {
        return lists_in(text, {}) == wanted;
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
    auto wanted = lists_in(existing, name);
    const RuleIndex index(rules_in(wanted, additions.entry));
    std::string text(existing);
    const auto add = [&](std::initializer_list<const char*> last_keys, const std::vector<std::string>& items) {
        const auto keys = keys_below(additions.entry, last_keys);
        RuleTexts added;
        for (const auto& item : items)
            if (wanted[keys].insert(last_keys.size() > 1 ? PathBase::nowhere().resolve(item).native() : item).second)
                added.insert(item);
        text = edited(text, name, keys, added);
        if (added.empty() || has_just(text, wanted)) return;
        throw Error(fmt::format("cannot add to {} as it is laid out; add this yourself: {}", printable(name),
                                flow_entry(keys, added)));
    };
    std::vector<std::string> rules;
    for (const auto& destination : additions.destinations)
        if (!index.find(destination).whole) rules.push_back(rule_for(destination));
    add({"presets"}, additions.presets);
    add({"allow"}, rules);
    add({"files", "show"}, additions.show);
    add({"files", "write"}, additions.write);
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
