#pragma once

#include "launcher/calls/git_calls.hpp"

namespace postern::launcher {

// A build must be able to clear its output, where it may have left a copy of a .env file. That is covered, and a mount
// point cannot be removed from inside, so postern is asked to remove these paths.
void pass_on_removals(CallService& calls, std::vector<std::string> removable, AskPostern ask);

}  // namespace postern::launcher
