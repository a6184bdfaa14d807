#pragma once

#include "proxy/io/stream.hpp"
#include "proxy/io/task.hpp"
#include "proxy/route/routing.hpp"

namespace postern::proxy {

// Asks the parent proxy at the other end of `stream` for a tunnel to `destination`. Throws Refusal.
Task<> open_parent_tunnel(Stream& stream, const ParentProxy& parent, const policy::Destination& destination,
                          bool is_gateway);

}  // namespace postern::proxy
