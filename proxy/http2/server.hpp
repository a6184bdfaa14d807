#pragma once

#include "proxy/entry/connection.hpp"
#include "proxy/exchange/reception.hpp"

namespace postern::proxy {

// Serves a client's HTTP/2 requests until the connection has ended.
Task<> serve_http2(Connection& connection, Reception& reception);

}  // namespace postern::proxy
