#pragma once

#include "proxy/connection/connection.hpp"
#include "proxy/route/route.hpp"

namespace postern::proxy {

// Serves the HTTP requests on a connection to one destination, each of which must name that destination.
Task<> inspect(Connection& connection, std::shared_ptr<Route> route, bool http2);

// Answers the client's TLS handshake in the destination's name, and gives whether HTTP/2 was agreed on.
// Throws Refusal if the handshake fails.
Task<bool> terminate_tls(Connection& connection, const Route& route);

}  // namespace postern::proxy
