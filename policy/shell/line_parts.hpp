#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "policy/shell/shell_line.hpp"

// Splits a shell line, so that some of its simple commands run in fences of their own.
namespace postern::policy {

// A simple command that a line will ask to have run.
struct LinePart {
    std::vector<ShellWord> words;
    std::vector<std::string> variables;  // that those words mention
    bool repeats = false;

    // Whether the shell could have made `command` of its words.
    bool admits(std::span<const std::string> command) const;

    auto fields(auto& archive) { return archive(words, variables, repeats); }
};

struct SplitCommand {
    std::vector<std::string> command;  // means what the original did
    std::vector<LinePart> parts;
};

using PartTest = std::function<bool(std::span<const ShellWord> command)>;

// Changes nothing unless `command` gives a shell a line that can be read, with a command for which `is_part` holds.
SplitCommand split_command(std::span<const std::string> command, const PartTest& is_part);

}  // namespace postern::policy
