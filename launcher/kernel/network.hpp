#pragma once

#include <cstdint>

#include "base/fd.hpp"
#include "launcher/kernel/netlink.hpp"

namespace postern::launcher {

// The fence's network, which has only a loopback device. Make it in the new network namespace.
class Network {
public:
    Network();

    // Sends each TCP connection for an address beyond loopback to the listener returned, and fails every other packet
    // for one at once. Empty if this kernel cannot.
    Fd capture(int family) const;

private:
    Netlink routes_;
    Netlink filters_;  // kept open: closing it waits for the kernel to settle
};

// A bound, non-blocking socket on the loopback address, listening if it is a stream. Empty on failure, with errno set.
Fd loopback_socket(int family, int type, std::uint16_t port);

}  // namespace postern::launcher
