#pragma once

#include "base/paths/path_resolver.hpp"
#include "launcher/plan/homes.hpp"
#include "launcher/plan/layout.hpp"

namespace postern::launcher {

// Marks what is hidden, and makes the copies without tokens. Call it once the writable paths are known.
void plan_hiding(const FileRequest& request, const Homes& homes, Resolver& resolve, FileLayout& layout);

}  // namespace postern::launcher
