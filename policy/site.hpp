#pragma once

#include <filesystem>

#include "base/paths/user_folders.hpp"
#include "base/paths/writable_places.hpp"
#include "policy/policy.hpp"

namespace postern::policy {

// Where a run takes place.
struct Site {
    UserFolders folders;
    std::filesystem::path workspace;

    static Site here();  // throws Error

    // Includes the paths that are only requested, so it holds before and after the answer.
    WritablePlaces writable_places(const Policy& policy) const;
};

// What `policy` lets a command write besides the workspace, or would after a yes.
std::vector<std::filesystem::path> writable_paths(const Policy& policy);

}  // namespace postern::policy
