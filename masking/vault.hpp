#pragma once

#include "policy/host.hpp"

namespace postern {

// One client's secrets, each with its placeholder and its hosts. Used by one thread.
class Vault {
public:
    // Whether any secret is bound to this destination, whose TLS must then be terminated.
    bool binds(const Destination& destination) const;
};

}  // namespace postern
