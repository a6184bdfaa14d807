#pragma once

#include <set>
#include <string>
#include <utility>

#include "policy/host.hpp"

namespace postern {

// The hosts that an authority may vouch for. A new scope holds none.
struct NameScope {
    bool any_name = false;
    std::set<std::string> domains;                      // each with all names below it: X.509 has no narrower form
    std::set<std::pair<IpAddress, unsigned>> networks;  // the prefix length counts in the address's own family

    static NameScope everything();

    void add(const Host& host);  // for "example.com", "*.example.com" and "192.0.2.7"
    void add(const IpAddress& network, unsigned prefix_length) { networks.emplace(network, prefix_length); }

    bool empty() const { return !any_name && domains.empty() && networks.empty(); }
};

}  // namespace postern
