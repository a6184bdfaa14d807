#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/layers/yaml_tree.hpp"

namespace postern::policy {

// An Error from a reader gets the file and line of the node that it was given.
using NodeReader = std::function<void(const YamlNode&)>;

struct KeyReader {
    std::string_view key;
    NodeReader read;
};

// A map with no keys but these. Here and below, a value that is left out counts as empty.
void read_keys(const YamlNode& map, const std::vector<KeyReader>& readers);

// A map whose keys the user chooses.
void read_entries(const YamlNode& map, const std::function<void(const YamlNode& key, const YamlNode& value)>& read);

// A list, or one value in place of a list. Empty entries are passed over.
void read_items(const YamlNode& list, const NodeReader& read);

std::string read_text(const YamlNode& node);  // trimmed, and never empty
bool read_boolean(const YamlNode& node);
unsigned read_number(const YamlNode& node, unsigned most);

// "; did you mean 'deny'?" if one of `known` is close to `word`, and then all of them.
std::string suggestions(std::string_view word, std::span<const std::string_view> known);

}  // namespace postern::policy
