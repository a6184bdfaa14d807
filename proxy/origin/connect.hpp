#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "policy/ip_address.hpp"
#include "proxy/io/socket.hpp"
#include "proxy/io/task.hpp"

namespace postern::proxy {

using OpenSocket = std::function<Fd(int family)>;

Fd open_tcp_socket(int family);

// Connects to whichever address answers first. The next is tried as soon as one fails or is slow (RFC 8305), so a
// dead one costs a quarter of a second at most. Throws Error.
Task<std::unique_ptr<Socket>> connect_to_any(Reactor& reactor, std::vector<policy::IpAddress> addresses,
                                             std::uint16_t port, OpenSocket open_socket);

}  // namespace postern::proxy
