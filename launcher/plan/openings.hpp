#pragma once

#include "base/paths/path_resolver.hpp"
#include "launcher/plan/git_paths.hpp"
#include "launcher/plan/homes.hpp"
#include "launcher/plan/layout.hpp"

namespace postern::launcher {

// Closes the home folders, and opens in them what a command needs. Call it once the writable and hidden paths are
// known.
void plan_home_view(const FileRequest& request, const GitPaths& git, const Homes& homes, Resolver& resolve,
                    FileLayout& layout);

}  // namespace postern::launcher
