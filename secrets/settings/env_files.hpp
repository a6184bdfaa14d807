#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "launcher/plan/layout.hpp"

namespace postern::secrets {

struct EnvFiles {
    std::set<std::string> paths;
    std::set<std::string> shut_folders;  // the user's own, so a command could open them again
    std::string gap;                     // for the opening line, if some folders were not searched just now
};

// Finds .env files and their like at any depth of the workspace and its repository. It lists only the folders that
// have changed since an earlier start, and keeps what that takes in postern's `state` folder.
EnvFiles find_env_files(const launcher::FileLayout& layout, const std::filesystem::path& state);

}  // namespace postern::secrets
