#include "policy/layers/preset_entries.hpp"

#include <doctest/doctest.h>

#include "policy/layers/preset_files.hpp"
#include "policy/layers/yaml_reading.hpp"

namespace postern::policy {
namespace {

std::string tree_as_text(const YamlNode& node, bool in_detail = false) {
    auto text = node.text + '(';
    if (in_detail) text += std::to_string(static_cast<int>(node.kind));
    if (in_detail && node.kind == YamlNode::Kind::text) text += " on line " + std::to_string(node.line);
    for (const auto& item : node.items) text += tree_as_text(item, in_detail);
    return text + ')';
}

std::string entry_as_text(const YamlNode& map, std::string_view wanted) {
    std::string text;
    read_entries(map, [&](const YamlNode& key, const YamlNode& value) {
        if (key.text == wanted) text = tree_as_text(value);
    });
    return text;
}

}  // namespace

TEST_CASE("a built-in preset reads the same as a user's file with its text") {
    for (const auto name : preset_names()) {
        CAPTURE(name);
        CHECK(tree_as_text(find_preset(name).parse(name), true) ==
              tree_as_text(parse_yaml(preset_text(name), name), true));
    }
}

TEST_CASE("an entry of a built-in preset reads the same alone as in the whole preset") {
    for (const auto name : preset_names()) {
        CAPTURE(name);
        const auto whole = parse_yaml(preset_text(name), name);
        for (const std::string_view key : {"agent", "presets", "state"})
            CHECK(entry_as_text(preset_entries(name, {key}), key) == entry_as_text(whole, key));
    }
    CHECK(entry_as_text(preset_entries("claude-code", {"presets", "state"}), "state") == "~/.claude()");
}

}  // namespace postern::policy
