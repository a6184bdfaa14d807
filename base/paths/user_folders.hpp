#pragma once

#include <filesystem>

namespace postern {

// The user's home, and postern's own folder under each XDG base folder. None of them need exist.
struct UserFolders {
    std::filesystem::path home;
    std::filesystem::path config;  // policy.yaml
    std::filesystem::path state;   // audit logs, trust records
    std::filesystem::path cache;   // per-project caches

    static UserFolders from_environment();
};

}  // namespace postern
