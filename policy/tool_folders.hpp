#pragma once

#include "policy/policy.hpp"

namespace postern {

// Makes the presets' folders and links that are missing. Call it before the fence is built. Throws Error.
void make_tool_folders(const FilePolicy& files);

}  // namespace postern
