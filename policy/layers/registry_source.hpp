#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/process/environment.hpp"
#include "policy/layers/layer.hpp"
#include "policy/layers/yaml_tree.hpp"

namespace postern::policy {

// One entry of a preset's `registries:`, which says where a user's own settings name a tool's registries.
struct RegistrySource {
    std::vector<std::filesystem::path> files;  // searched; with `ask`, only watched for changes
    std::vector<std::string> ask;              // a program whose output is searched
    std::vector<std::string> patterns;         // each URL in a match of the first group is a registry
    bool required = false;                     // the first pattern must match
    std::string files_pattern;                 // finds more files to watch in the output
    std::vector<std::string> unset;            // beginnings of the names of variables that the program does not get
    Environment environment;                   // and those that it gets besides

    // These give URLs without a login or a trailing slash, in the order of the patterns. They throw Error.
    std::vector<std::string> search(std::string_view text) const;
    std::vector<std::string> search_files() const;
};

RegistrySource read_registry_source(const YamlNode& map, const PathBase& base);

// What the one group of `pattern` matches, each time. Throws Error for a bad pattern.
std::vector<std::string> captures_of(const std::string& pattern, std::string_view text);

// Empty for a file that is missing or cannot be read.
std::string text_of_settings(const std::filesystem::path& file);

}  // namespace postern::policy
