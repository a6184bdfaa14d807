#pragma once

#include <cstddef>
#include <vector>

#include "base/fd.hpp"
#include "policy/host.hpp"

namespace postern::gateway {

// `count` non-blocking sockets on one address, among which the kernel spreads connections. Throws Error.
std::vector<Fd> listen_on(const policy::Destination& address, std::size_t count);

}  // namespace postern::gateway
