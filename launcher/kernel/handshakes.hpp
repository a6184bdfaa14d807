#pragma once

#include "base/fd.hpp"

namespace postern::launcher {

// Keeps from `listener` the opening segment of each captured connection to a port other than 80 and 443, and returns a
// raw socket on which those arrive instead. What is sent on that socket reaches the listener. Empty, with nothing
// changed, if this kernel cannot.
Fd divert_handshakes(const Fd& listener, int family);

}  // namespace postern::launcher
