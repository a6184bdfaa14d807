#pragma once

#include <filesystem>

#include "base/user_folders.hpp"
#include "launcher/file_plan.hpp"
#include "policy/policy.hpp"

namespace postern {

// Where a run takes place.
struct Site {
    UserFolders folders;
    std::filesystem::path workspace;

    static Site here();  // throws Error

    // Includes the paths that are only requested, so it holds before and after the answer.
    WritablePlaces writable_places(const Policy& policy) const;

    FileRequest file_request(const Policy& policy) const;
};

}  // namespace postern
