#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

#include "policy/loading/options.hpp"

namespace postern::gateway {

inline bool is_on_loopback(const policy::Destination& place) {
    const auto& address = *place.host.address();
    return policy::Network::parse("127.0.0.0/8").contains(address) || address == policy::IpAddress::parse("::1");
}

struct ServeOptions {
    policy::Destination listen{policy::Host::parse("127.0.0.1").value(), 3128};  // its host is an address
    std::optional<policy::Destination> admin;
    std::optional<std::string> keys;
    std::optional<std::string> tls_certificate;
    std::optional<std::string> tls_key;
    std::optional<policy::Host> public_address;
    bool trusted_network = false;
    std::size_t threads = 0;  // 0: one for each core
    std::size_t connections_per_grant = 1024;
    std::size_t buffer_memory_mib = 0;  // 0: follows from the memory that there is
    std::chrono::seconds drain_delay{0};
    std::chrono::seconds drain_timeout{60};
    const policy::PolicyOptions* policy = nullptr;

    bool speaks_tls() const { return tls_certificate || (!is_on_loopback(listen) && !trusted_network); }
};

}  // namespace postern::gateway
