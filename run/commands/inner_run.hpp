#pragma once

#include <optional>

#include "base/process/ending.hpp"
#include "run/commands/messages.hpp"

namespace postern::run {

// `postern run` inside a fence. It hands the request, with this process's folder, variables and descriptors, to the
// postern outside, and then acts as the command would. Throws Error.
Ending run_from_inside(CommandRequest request);

}  // namespace postern::run
