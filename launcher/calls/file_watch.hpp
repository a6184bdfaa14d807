#pragma once

#include <functional>

#include "launcher/calls/call_service.hpp"
#include "launcher/file_attempt.hpp"

namespace postern::launcher {

// Reports the calls that are about to fail on one of the fence's mounts: all that write, and with `reads`, all opens.
// It only watches. The mounts do the refusing.
void watch_files(CallService& calls, bool reads, std::function<void(const FileAttempt&)> report);

}  // namespace postern::launcher
