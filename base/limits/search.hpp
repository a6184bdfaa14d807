#pragma once

#include <chrono>
#include <cstddef>

namespace postern::limits {

// ---- The search for .env files ----

// What every start searches: folders, and entries of those that have changed.
inline constexpr std::size_t env_near_folders = 1000;
inline constexpr std::size_t env_near_entries = 4096;
// The rest is searched too, unless the last such search was less than this many times its own length ago.
inline constexpr int env_search_pause_factor = 1000;
inline constexpr std::chrono::seconds env_search_longest_pause{60};
// Past any of these, the opening line names what was left out.
inline constexpr std::size_t env_all_folders = 200'000;
inline constexpr std::size_t env_all_entries = 5'000'000;
inline constexpr std::size_t env_search_files = 10'000;
inline constexpr std::chrono::seconds env_search_time{5};

// ---- Scripts on PATH ----

// A subfolder of a bin folder that has more entries is taken for an installation.
inline constexpr std::size_t script_subfolder_entries = 64;
inline constexpr std::size_t script_subfolders = 16;

// Bytes that one start reads to learn which files have no credentials, and how many answers it keeps.
inline constexpr std::size_t screened_bytes = std::size_t{256} << 20U;
inline constexpr std::size_t screened_files_kept = 1024;

// ---- stderr ----

// A full pipe is enlarged up to this size. Past it, and for a terminal or socket, a message waits this long at most.
inline constexpr int stderr_pipe_bytes = 1 << 20;
inline constexpr std::chrono::seconds stderr_write_time{2};

}  // namespace postern::limits
