#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "secrets/formats/shell.hpp"

namespace postern::secrets {

// Works out which files start-up files source, without running them. It follows ~, variables, loops, wildcards and
// braces, and passes over any other way of making a name.
class SourcedFiles {
public:
    explicit SourcedFiles(std::string home) : home_(std::move(home)) {}

    // Absolute paths, which need not exist. The script's variables count for later scripts too.
    std::vector<std::string> named_in(const Settings& settings, Shell shell, std::string_view script);

    // The files that it reads a credential from, as in TOKEN=$(cat ~/.token). Call it second.
    std::vector<std::string> credential_files_in(const Settings& settings, Shell shell, std::string_view script) const;

private:
    using Patterns = std::vector<std::string>;

    Patterns expand(std::string_view word, Shell shell, std::string_view script) const;
    Patterns values_of(std::string_view expansion, Shell shell, std::string_view script) const;

    std::string home_;
    std::map<std::string, Patterns, std::less<>> variables_;
};

}  // namespace postern::secrets
