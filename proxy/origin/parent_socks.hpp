#pragma once

#include "proxy/io/stream.hpp"
#include "proxy/io/task.hpp"
#include "proxy/route/routing.hpp"

namespace postern::proxy {

// Asks the SOCKS5 proxy at the other end of `stream` for a tunnel to `destination`, by name. Throws Refusal.
Task<> open_socks_tunnel(Stream& stream, const ParentProxy& parent, const policy::Destination& destination);

}  // namespace postern::proxy
