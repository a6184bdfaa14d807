#pragma once

#include "base/paths/path_resolver.hpp"
#include "launcher/plan/homes.hpp"
#include "launcher/plan/layout.hpp"

namespace postern::launcher {

// Closes the user's home folders, their second mounts and other users' homes, but for those that `request` shows or
// makes writable as a whole.
void close_homes(const FileRequest& request, const Homes& homes, Resolver& resolve, FileLayout& layout);

}  // namespace postern::launcher
