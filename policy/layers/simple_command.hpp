#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace postern::policy {

struct SimpleCommand {
    std::vector<std::string> words;  // never empty; only those before the first that a shell would expand
    bool is_literal = true;          // these are all of it
};

// No result unless a shell would run one program and nothing else: no list, pipe, substitution or assignment.
std::optional<SimpleCommand> parse_simple_command(std::string_view line);

// Whether the program that `word` starts is the one that the user knows by its file name, not something planted.
using ProgramCheck = std::function<bool(const std::string& word)>;

// Whether `command`, or the one simple command that it gives to `sh -c`, starts with `words`.
bool command_starts_with(std::span<const std::string> command, std::span<const std::string> words,
                         const ProgramCheck& is_genuine);

}  // namespace postern::policy
