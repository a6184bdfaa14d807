#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/paths/user_folders.hpp"

namespace postern::policy {

// The nearest .postern.yaml, in `workspace` or above it.
std::optional<std::filesystem::path> find_project_policy(const std::filesystem::path& workspace);

// Throws Error if `file` has a twin that ends in .yml, whose rules would go unread, and that is not among `given`.
void refuse_misnamed(const std::filesystem::path& file, std::span<const std::string> given = {});

// The same for each folder that find_project_policy() looks in.
void refuse_misnamed_project_policy(const std::filesystem::path& workspace, std::span<const std::string> given = {});

// Throws Error unless it is a regular file: a checkout could hold a pipe there.
std::string read_project_policy(const std::filesystem::path& file);

// The content that `postern trust` last accepted for this file.
std::optional<std::string> trusted_content(const UserFolders& folders, const std::filesystem::path& file);
void record_trust(const UserFolders& folders, const std::filesystem::path& file, std::string_view content);
bool forget_trust(const UserFolders& folders, const std::filesystem::path& file);  // false if there was none

// The folder for the caches of the repository that holds `workspace`, or else of `workspace` itself.
std::filesystem::path project_cache(const UserFolders& folders, const std::filesystem::path& workspace);

// Of the folder in it that holds the project's ~/.cache, ~/.npm and the like.
inline constexpr std::string_view private_caches_name = "caches";

// No result if there is no such file. Any other failure is an Error.
std::optional<std::string> read_policy_if_present(const std::filesystem::path& file);

}  // namespace postern::policy
