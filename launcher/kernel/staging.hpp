#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/fd.hpp"

// A file system in memory for the stubs and memory files that are mounted elsewhere. No path leads to it, since the
// fence's /proc comes to lie on top: it is the current folder of the first process.
namespace postern::launcher {

Fd enter_staging();

// Paths for the first process.
std::string staging_path(std::string_view name);
std::string content_path(std::size_t index);

// For postern, outside, given what enter_staging() returned.
void store_content(const Fd& folder, std::size_t index, std::string_view content, bool is_executable);

// The same for a folder in memory, which starts with copies of the regular files in `real`.
void store_folder(const Fd& folder, std::size_t index, const std::string& real);

}  // namespace postern::launcher
