#pragma once

#include <optional>

#include "base/fd.hpp"
#include "base/process/process_info.hpp"

namespace postern::launcher {

// The process that has the client's end of a connection open. `processes` is a fence's /proc, and `socket_table` a
// NETLINK_SOCK_DIAG socket of its network. No result if the process has closed it, or hides its descriptors.
std::optional<ProcessInfo> find_socket_owner(const Fd& processes, const Fd& socket_table, const ConnectionEnds& ends);

}  // namespace postern::launcher
