#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace postern {

struct GitSetting {
    std::string name;        // "section.key" in lower case
    std::string value;       // "true" for a key without one
    std::string subsection;  // as written
    std::string key;         // as `git config` takes it and the file spells it: remote.origin.pushURL
    std::size_t begin = 0;   // from the key's first letter to the end of its line
    std::size_t end = 0;
};

struct GitSection {
    std::string name;  // "section" or "section.subsection", the section in lower case
    std::size_t begin = 0;
    std::size_t end = 0;  // after the "]"
};

// A file in the syntax of git-config(1).
struct GitConfig {
    explicit GitConfig(std::string_view text);

    std::vector<GitSetting> settings;
    std::vector<GitSection> sections;
    bool valid = true;  // false if a line was passed over, because git would refuse it or it has a zero byte
};

inline std::vector<GitSetting> parse_git_config(std::string_view text) {
    return GitConfig(text).settings;
}

}  // namespace postern
