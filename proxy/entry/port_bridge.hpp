#pragma once

#include "proxy/connection/connection.hpp"
#include "proxy/origin/connect.hpp"

namespace postern::proxy {

struct PortBridge {
    std::uint16_t port = 0;
    OpenSocket open_socket;
    std::shared_ptr<Client> client;  // null for a published port, whose clients are outside
};

// Joins the connection to the bridge's port on loopback, in the network namespace that its sockets come from.
Task<> serve_bridged(Connection& connection, PortBridge bridge);

}  // namespace postern::proxy
