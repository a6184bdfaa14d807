#pragma once

#include <optional>
#include <string>

#include "policy/host.hpp"

namespace postern::proxy {

// A TCP segment on a raw socket, without its IP header.
struct TcpSegment {
    policy::Destination from;
    policy::Destination to;
    std::string bytes;

    // Nothing once none is waiting.
    static std::optional<TcpSegment> receive(int raw_socket);

    // What a closed port answers to this opening segment.
    TcpSegment reset() const;

    // Fills in the checksum. A segment that cannot be sent is lost, and the client sends its own again.
    void send(int raw_socket) const;
};

}  // namespace postern::proxy
