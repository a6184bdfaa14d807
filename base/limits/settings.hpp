#pragma once

#include <cstddef>

// Settings that the command reads without their credentials.
namespace postern::limits {

// A larger file, or one that is nested deeper, is hidden.
inline constexpr std::size_t filtered_file_bytes = std::size_t{1024} * 1024;
inline constexpr std::size_t filtered_file_depth = 64;
// Bytes that one start reads. Files beyond them are hidden.
inline constexpr std::size_t filtered_bytes = std::size_t{16} * 1024 * 1024;

// Files that start-up files source. Further ones stay closed.
inline constexpr std::size_t sourced_files = 128;

// The search for .env files: how far down it goes, and how many folders and entries it lists. In further folders it
// asks for the usual names only.
inline constexpr std::size_t env_search_depth = 3;
inline constexpr std::size_t env_search_listed_folders = 32;
inline constexpr std::size_t env_search_entries = 1500;
inline constexpr std::size_t env_search_folders = 256;
// Those found are remembered, for when a later search is cut short.
inline constexpr std::size_t remembered_env_bytes = std::size_t{128} * 1024;

// What is read of a git index in which no entry can be found by bisection.
inline constexpr std::size_t git_index_scan_bytes = std::size_t{64} * 1024 * 1024;

}  // namespace postern::limits
