#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "policy/policy.hpp"
#include "proxy/proxy.hpp"

namespace postern {

// How a run's traffic leaves: directly, through a company's proxy, or through a gateway.
struct WayOut {
    ProxySettings settings;
    std::shared_ptr<const Judge> judge;
    std::shared_ptr<Vault> vault;
    std::shared_ptr<Authority> authority;  // null if no host is terminated here
    std::optional<Host> likely_host;       // one that is terminated
    std::string authorities;               // those that the command must trust besides the usual ones, as PEM
    std::vector<PlaceholderVariable> placeholders;
    std::string description;  // for the opening line; empty if direct

    // Throws Error.
    static WayOut open(const Policy& policy, std::shared_ptr<const Keyring> keyring);
};

}  // namespace postern
