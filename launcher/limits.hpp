#pragma once

#include <cstddef>

namespace postern::limits {

// Bytes that a reviewer or a secret's command may print, on each of stdout and stderr.
constexpr std::size_t outside_program_output = std::size_t{1} << 20;

// Bytes in a git configuration file, or in a settings file that is copied without its tokens.
constexpr std::size_t settings_file = std::size_t{4} << 20;

// Folders under .git/modules and .git/worktrees, and configuration files that git includes.
constexpr std::size_t git_entries = 4096;

// Symbolic links in one path, as in the kernel.
constexpr std::size_t links_in_path = 40;

}  // namespace postern::limits
