#pragma once

#include <optional>

#include "proxy/connection/connection.hpp"
#include "proxy/route/route.hpp"

namespace postern::proxy {

// Serves a client's HTTP/1 requests until the connection has ended, or gives the request that the reception takes over.
Task<std::optional<http::RequestHead>> serve_http1(Connection& connection, Reception& reception);

// Sends one reply of postern's own making, and ends the connection.
Task<> reply_and_close(Connection& connection, http::ResponseHead head, std::string body);

}  // namespace postern::proxy
