#pragma once

#include "policy/policy.hpp"

namespace postern {

// Makes those of the presets' files that are missing, with their folders. Call it before the fence is built.
// Throws Error.
void make_tool_folders(const Policy& policy);

}  // namespace postern
