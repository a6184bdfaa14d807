#pragma once

#include <set>
#include <string>

#include "base/paths/path_resolver.hpp"
#include "launcher/plan/git_paths.hpp"
#include "launcher/plan/homes.hpp"
#include "launcher/plan/layout.hpp"

namespace postern::launcher {

// Makes read-only what programs outside the fence act on, and postern's own files. Call it once all that is writable
// has been marked. `lifted` has the resolved paths that --write names.
void plan_protection(const FileRequest& request, const GitPaths& git, const Homes& homes,
                     const std::set<std::string>& lifted, Resolver& resolve, FileLayout& layout);

}  // namespace postern::launcher
