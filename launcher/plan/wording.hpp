#pragma once

#include <string>

#include "launcher/plan/layout.hpp"

namespace postern::launcher {

// Relative to the workspace, or with "~", where that is shorter.
std::string short_path(const std::string& path, const FileLayout& layout);

// The same, as one word for a shell.
std::string path_word(const std::string& path, const FileLayout& layout);

std::string summarise(const FileLayout& layout);

}  // namespace postern::launcher
