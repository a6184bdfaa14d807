#pragma once

#include "proxy/entry/connection.hpp"
#include "proxy/proxy.hpp"

namespace postern::proxy {

// Serves a client that knows it is talking to a proxy, in HTTP or SOCKS5.
Task<> serve_proxy_client(Connection& connection, const ProxyPort& port);

}  // namespace postern::proxy
