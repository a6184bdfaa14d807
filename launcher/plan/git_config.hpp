#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace postern::launcher {

struct GitSetting {
    std::string name;  // "section.key" in lower case; a subsection is left out
    std::string value;

    bool operator==(const GitSetting&) const = default;
};

// Reads the syntax of git-config(1). What git would refuse is passed over.
std::vector<GitSetting> parse_git_config(std::string_view text);

}  // namespace postern::launcher
