#pragma once

#include <string>
#include <vector>

#include "launcher/calls/call_service.hpp"

namespace postern::launcher {

// Does the job of Landlock's right for Unix sockets on kernels without it: of the sockets that have a path, the command
// reaches those that listen inside, and those that are `allowed`. A folder stands for the sockets directly in it now.
//
// A thread could change a call's address or descriptor after a check. So the broker takes copies of both, and makes
// each connect() itself, of any family.
void broker_unix_sockets(CallService& calls, const std::vector<std::string>& allowed);

}  // namespace postern::launcher
