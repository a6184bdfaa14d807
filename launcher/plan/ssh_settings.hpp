#pragma once

#include <vector>

#include "launcher/plan/layout.hpp"

namespace postern::launcher {

// Opens the files that the user's ssh settings include, as settings, and gives shared connections a place.
void open_ssh_settings(FileLayout& layout);

// Copies of ssh's settings, changed where they would not work inside. Call it once the layout has those without
// credentials, which these are made from.
//  - ssh refuses an included file that belongs to neither root nor the user, and in an ordinary user's namespace
//    root's files show as nobody's. A copy belongs to the user.
//  - A pattern in Include would match nothing in a closed folder, so its matches are written out.
//  - ControlPath leads to a folder in memory. The usual place is read-only, and its connections are the outside's.
std::vector<MemoryFile> ssh_copies(const FileLayout& layout);

}  // namespace postern::launcher
