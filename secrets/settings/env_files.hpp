#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace postern::secrets {

struct EnvFiles {
    std::vector<std::string> paths;
    std::vector<std::string> shut_folders;  // the user's own, so a command could open them again
    bool is_cut_short = false;
};

// Finds .env files and their like below `roots`, nearest first, within the limits.
EnvFiles find_env_files(std::span<const std::string> roots);

// A command could make so many folders that the next search stops short of a file. So those that had credentials are
// kept in a list in postern's `state` folder. Both throw Error.
std::vector<std::string> remembered_env_files(const std::filesystem::path& state);
void remember_env_files(const std::filesystem::path& state, std::span<const std::string> paths);

}  // namespace postern::secrets
