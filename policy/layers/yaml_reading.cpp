#include "policy/layers/yaml_reading.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>

#include "base/text.hpp"

namespace postern::policy {
namespace {

constexpr std::string_view keys_expected =
    "expected keys and values here, each as 'key: value' with a space after the colon";

bool is_map_or_empty(const YamlNode& node) {
    return node.kind == YamlNode::Kind::map || node.kind == YamlNode::Kind::null;
}

template <typename Action>
void at_node(const YamlNode& node, const Action& action) {
    try {
        action();
    } catch (const PlacedError&) {
        throw;
    } catch (const Error& error) {
        node.fail(error.what());
    }
}

// YAML takes each of these for one odd value. As a path or a deny rule, that would match nothing and say nothing.
void refuse_mistyped_list(const YamlNode& list) {
    if (list.kind != YamlNode::Kind::text) return;
    if (list.text.starts_with('-')) list.fail("put a space after the dash");
    if (list.text.find(", ") == std::string::npos && trimmed(list.text).find('\n') == std::string_view::npos) return;
    list.fail("write several values as [one, two], or one '- value' a line");
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t at = 1; at < row.size(); ++at) {
            const auto best = std::min({row[at] + 1, row[at - 1] + 1, diagonal + (letter == to[at - 1] ? 0 : 1)});
            diagonal = std::exchange(row[at], best);
        }
    }
    return row.back();
}

}  // namespace

std::string suggestions(std::string_view word, std::span<const std::string_view> known) {
    const auto lower = lowered(word);
    const auto distance = [&](std::string_view candidate) {
        return lower.size() > 3 && candidate.starts_with(lower) ? 1 : edit_distance(lower, candidate);
    };
    const auto nearest = *std::ranges::min_element(known, {}, distance);
    std::string text = ".";
    if (!word.empty() && distance(nearest) <= std::max<std::size_t>(2, nearest.size() / 3)) {
        text = fmt::format("; did you mean '{}'?", nearest);
    }
    text += " Known here:";
    for (const auto candidate : known) text += fmt::format(" {},", candidate);
    text.pop_back();
    return text;
}

void read_entries(const YamlNode& map, const std::function<void(const YamlNode&, const YamlNode&)>& read) {
    if (!is_map_or_empty(map)) map.fail(keys_expected);
    for (std::size_t index = 0; index < map.items.size(); index += 2) {
        const auto& key = map.items[index];
        // The parser puts a missing value where the next key is.
        const YamlNode missing{.line = key.line, .file = key.file};
        const auto& value = map.items[index + 1];
        at_node(key, [&] { read(key, value.kind == YamlNode::Kind::null ? missing : value); });
    }
}

void read_keys(const YamlNode& map, const std::vector<KeyReader>& readers) {
    const auto advice = [&](std::string_view word) {
        std::vector<std::string_view> known;
        std::ranges::transform(readers, std::back_inserter(known), &KeyReader::key);
        return suggestions(word, known);
    };
    if (!is_map_or_empty(map)) map.fail(std::string(keys_expected) + advice({}));
    read_entries(map, [&](const YamlNode& key, const YamlNode& value) {
        const auto found = std::ranges::find(readers, key.text, &KeyReader::key);
        if (found == readers.end()) key.fail(fmt::format("unknown key '{}'{}", printable(key.text), advice(key.text)));
        found->read(value);
    });
}

void read_items(const YamlNode& list, const NodeReader& read) {
    refuse_mistyped_list(list);
    for (const auto& item : list.kind == YamlNode::Kind::list ? std::span(list.items) : std::span(&list, 1)) {
        const bool is_empty = item.kind <= YamlNode::Kind::text && trimmed(item.text).empty();
        if (!is_empty) at_node(item, [&] { read(item); });
    }
}

std::string read_text(const YamlNode& node) {
    if (node.kind == YamlNode::Kind::list) node.fail("expected one value, not a list; put an IPv6 address in quotes");
    if (node.kind == YamlNode::Kind::map) node.fail("expected a value, not a key; write HOST:PORT without a space");
    const auto text = trimmed(node.text);
    if (text.empty()) node.fail("a value is missing");
    return std::string(text);
}

bool read_boolean(const YamlNode& node) {
    const auto word = lowered(trimmed(node.text));
    if (word == "true" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "no" || word == "off") return false;
    node.fail("expected true or false");
}

unsigned read_number(const YamlNode& node, unsigned most) {
    const auto text = trimmed(node.text);
    unsigned number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc() || end != text.end() || number > most) {
        node.fail(fmt::format("expected a whole number from 0 to {}", most));
    }
    return number;
}

}  // namespace postern::policy
