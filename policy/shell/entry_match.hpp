#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/shell/shell_line.hpp"

namespace postern::policy {

// The words that name an entry of `commands:`. Never empty.
using EntryKey = std::vector<std::string>;

// Whether the program that `word` starts is the one that the user knows by its file name, not something planted.
using ProgramCheck = std::function<bool(const std::string& word)>;

std::vector<ShellWord> as_shell_words(std::span<const std::string> command);

std::string_view program_name(const ShellWord& word);

// Which word is the line of `sh -c LINE`, `bash -lc LINE` or `bash --norc -eo pipefail -c LINE`.
std::optional<std::size_t> find_shell_line(std::span<const ShellWord> command);

// How many words stand before the command that this one only starts: 2 for `timeout 60 make`, 0 for `make`.
std::size_t wrapper_size(std::span<const ShellWord> command);

// Whether all of `command` is the entry's: it starts with the key, by itself, behind a wrapper, or as the one simple
// command of a shell's line.
bool command_starts_with(std::span<const ShellWord> command, const EntryKey& key, const ProgramCheck& is_genuine);

}  // namespace postern::policy
