#pragma once

#include "proxy/connection/connection.hpp"

namespace postern::proxy {

// Admits a SOCKS5 client and gives the destination that it asks for. With none, the connection has been ended.
Task<std::optional<policy::Destination>> negotiate_socks5(Connection& connection, const Gate& gate);

}  // namespace postern::proxy
