#pragma once

#include <cstdint>
#include <vector>

#include "launcher/fence.hpp"

namespace postern::run {

// Listeners on this machine's 127.0.0.1, and on ::1 if there is IPv6. Throws Error if a port is taken.
std::vector<launcher::ForwardedPort> listen_on_loopback(const std::vector<std::uint16_t>& ports);

// A non-blocking TCP socket in this machine's network. Empty if none can be had.
Fd outside_socket(int family);

}  // namespace postern::run
