#pragma once

#include "proxy/connection/connection.hpp"
#include "proxy/route/route.hpp"

namespace postern::proxy {

// Serves the HTTP requests on a connection to one destination, each of which must name that destination.
Task<> inspect(Connection& connection, std::shared_ptr<Route> route, bool http2);

enum class Handshake : std::uint8_t {
    http1,
    http2,
    dropped,  // by a client that accepts the certificate: Go and browsers dial more connections than they use
};

// Answers the client's TLS handshake in the destination's name. Throws Refusal if it fails.
Task<Handshake> terminate_tls(Connection& connection, const Route& route);

}  // namespace postern::proxy
