#pragma once

#include <cstdint>
#include <set>

#include "base/fd.hpp"

namespace postern::launcher {

// The TCP ports at which `localhost` answers, in the network of this NETLINK_SOCK_DIAG socket.
std::set<std::uint16_t> listening_ports(const Fd& socket_table);

}  // namespace postern::launcher
