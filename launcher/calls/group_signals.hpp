#pragma once

#include "launcher/calls/call_service.hpp"

namespace postern::launcher {

// Does the job of Landlock's scope for signals on kernels without it. The command shares a process group with postern
// and its caller, and `kill 0` must reach only those of the group that are inside.
void confine_group_signals(CallService& calls);

}  // namespace postern::launcher
