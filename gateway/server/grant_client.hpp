#pragma once

#include "gateway/grants/profile.hpp"
#include "gateway/server/configuration.hpp"
#include "proxy/client.hpp"

namespace postern::gateway {

// One grant on one loop. A gateway without keys has a single one, whose grant is empty.
struct GrantClient : proxy::Client {
    Grant grant;
    GatewayKey key;  // that signed the grant
    std::chrono::steady_clock::time_point last_admitted;

    // Sets the judge and the vault.
    void follow(const Configuration& configuration);

    // `gateway` is the host under which the grant's holder knows this gateway.
    Profile profile(const Configuration& configuration, const policy::Host& gateway) const;
};

}  // namespace postern::gateway
