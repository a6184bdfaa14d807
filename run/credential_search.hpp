#pragma once

#include <filesystem>

namespace postern::run {

// Whether a file at or below `path` seems to hold one. It looks at a bounded number of small files, the shallowest
// first, so a no proves nothing.
bool may_hold_credentials(const std::filesystem::path& path);

}  // namespace postern::run
