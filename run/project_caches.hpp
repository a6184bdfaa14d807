#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "base/paths/user_folders.hpp"

namespace postern::run {

// What postern keeps for one project, in bytes on disk.
struct ProjectSpace {
    std::filesystem::path folder;
    std::uint64_t caches = 0;
    std::uint64_t other = 0;  // agents' sessions and the like
};

std::vector<std::filesystem::path> all_project_folders(const UserFolders& folders);

// These follow no link, and throw Error.
ProjectSpace measure_project(const std::filesystem::path& folder);
bool has_cached_files(const std::filesystem::path& folder);
bool clear_project_caches(const std::filesystem::path& folder);  // false if a run is using some: those stay

}  // namespace postern::run
