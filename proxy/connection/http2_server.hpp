#pragma once

#include "proxy/connection/connection.hpp"
#include "proxy/route/route.hpp"

namespace postern::proxy {

// Serves a client's HTTP/2 requests until the connection has ended.
Task<> serve_http2(Connection& connection, Reception& reception);

}  // namespace postern::proxy
