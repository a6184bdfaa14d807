#pragma once

#include <functional>
#include <string>
#include <vector>

#include "launcher/calls/call_service.hpp"
#include "launcher/git/request.hpp"

namespace postern::launcher {

using AskPostern = std::function<GitAnswer(const GitRequest&)>;

// git replaces files, which a read-only mount refuses. This hands those calls to postern, outside, which checks the new
// content and writes it. A call that is let through meets the mounts as usual, so nothing rests on what is read here.
// `movable` has the protected paths that git may have to change in working trees.
void pass_on_git_calls(CallService& calls, std::vector<std::string> movable, AskPostern ask);

}  // namespace postern::launcher
