#include "policy/layers/preset_entries.hpp"

#include <doctest/doctest.h>

#include "policy/layers/preset_files.hpp"
#include "policy/layers/yaml_reading.hpp"

namespace postern::policy {
namespace {

std::string tree_as_text(const YamlNode& node) {
    auto text = node.text + '(';
    for (const auto& item : node.items) text += tree_as_text(item);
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
