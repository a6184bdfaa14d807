#pragma once

#include <chrono>
#include <cstddef>

namespace postern::limits {

// Keys that one write of a git config file may change.
inline constexpr std::size_t git_changed_keys = 256;
// Of each hook, to see which hook manager it belongs to.
inline constexpr std::size_t hook_start_bytes = 4096;
inline constexpr std::size_t git_index_bytes = std::size_t{1} << 30;

// ---- Telling the user's commits from a command's ----

// Past either, no new commit counts as the user's.
inline constexpr std::size_t git_loose_refs = 4096;
inline constexpr std::size_t git_packed_refs_bytes = std::size_t{64} << 20;
// Commits that are remembered after no branch points at them any more.
inline constexpr std::size_t git_former_tips = 4096;
// Commits that are searched for one version of a file: behind the branches that one run found moved, and in all.
inline constexpr std::size_t git_commits_behind_tips = 2000;
inline constexpr std::size_t git_commits_searched = 20'000;
inline constexpr std::size_t git_object_bytes = std::size_t{16} << 20;
inline constexpr std::chrono::seconds git_object_timeout{10};
inline constexpr std::size_t git_notes_bytes = std::size_t{1} << 20;

// ---- The check at the end of a run ----

// The search for repositories that neither the index nor a system call has led to: names in the folders that the run
// changed, and names at the top of a workspace that it did not change.
inline constexpr std::size_t searched_names = 50'000;
inline constexpr std::size_t searched_unchanged_names = 256;
// Repositories that are noted as they are made.
inline constexpr std::size_t noted_repositories = 65'536;
// Files in one new protected folder, and links followed. A folder with more is held.
inline constexpr std::size_t checked_new_files = 10'000;
inline constexpr std::size_t checked_depth = 32;

// ---- Signing and ssh ----

inline constexpr std::size_t signing_message_bytes = std::size_t{4} << 20;
inline constexpr std::size_t signing_key_name_bytes = 1024;
inline constexpr std::size_t signing_clients = 64;  // one more closes the oldest
// For a passphrase, or a touch of a security key.
inline constexpr std::chrono::seconds signing_time{120};
inline constexpr std::size_t ssh_settings_files = 256;

}  // namespace postern::limits
