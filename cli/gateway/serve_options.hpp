#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

#include "cli/policy/options.hpp"

namespace postern {

inline bool is_on_loopback(const Destination& place) {
    const auto& address = *place.host.address();
    return Network::parse("127.0.0.0/8").contains(address) || address == IpAddress::parse("::1");
}

struct ServeOptions {
    Destination listen{Host::parse("127.0.0.1").value(), 3128};  // its host is an address
    std::optional<Destination> admin;
    std::optional<std::string> keys;
    std::optional<std::string> tls_certificate;
    std::optional<std::string> tls_key;
    std::optional<Host> public_address;
    bool trusted_network = false;
    std::size_t threads = 0;  // 0: one for each core
    std::size_t connections_per_grant = 1024;
    std::chrono::seconds drain_delay{0};
    std::chrono::seconds drain_timeout{60};
    const PolicyOptions* policy = nullptr;

    bool speaks_tls() const { return tls_certificate || (!is_on_loopback(listen) && !trusted_network); }
};

}  // namespace postern
