#pragma once

#include <filesystem>

namespace postern {

// Makes a folder and whichever of its parents are missing, each for the user alone. Throws Error.
void make_private_folder(const std::filesystem::path& folder);

}  // namespace postern
