#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/embedded_file.hpp"
#include "launcher/plan/homes.hpp"

namespace postern::launcher {

std::span<const EmbeddedFile> home_list_files();  // configs/home.txt, as built in

// The sections of configs/home.txt.
class HomeList {
public:
    using Line = std::vector<std::string_view>;

    // Without `with_variables`, paths() leaves out the entries that start with one.
    HomeList(const Homes& homes, bool with_variables);

    const std::vector<Line>& lines(std::string_view section) const { return sections_.at(section); }
    std::vector<std::string_view> words(std::string_view section) const;

    // Absolute. An entry with wildcards gives its matches, or else the folder in which it has none, with a final "/*".
    std::vector<std::string> paths(std::string_view section) const;

private:
    const Homes* homes_;
    bool with_variables_;
    std::map<std::string_view, std::vector<Line>> sections_;
};

}  // namespace postern::launcher
