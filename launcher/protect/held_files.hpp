#pragma once

#include <optional>
#include <string>

#include "launcher/plan/layout.hpp"

namespace postern::launcher {

inline constexpr std::string_view held_suffix = ".postern-held";

// Renames `path`, or a link that stands on the way to it. Gives nothing if it is not there.
// `why` follows the new name in the message, and `option` is the path that --write would have to name.
std::optional<HeldFile> hold_file(const std::string& path, std::string_view why, const std::string& option,
                                  const FileLayout& layout);

// Saves `content` as a new held file beside `path`, and returns its path. Throws Error.
std::string write_held_file(const std::string& path, std::string_view content);

// Gives the user back the folders on the way to `path`, and `path` if it is one: a command may have shut them.
void reopen_folders(const std::string& path);

// "--write PATH", as a shell takes it.
std::string write_option(const std::string& path, const FileLayout& layout);

}  // namespace postern::launcher
