#pragma once

#include <set>
#include <string>

#include "policy/host_pattern.hpp"
#include "policy/policy.hpp"

namespace postern::certs {

// The hosts that an authority may vouch for. A new scope holds none.
struct NameScope {
    bool any_name = false;
    std::set<std::string> domains;  // each with all names below it: X.509 has no narrower form
    std::set<policy::Network> networks;

    static NameScope everything();
    static NameScope of(const policy::TerminatedHosts& terminated);

    void add(const policy::HostPattern& pattern);

    bool operator==(const NameScope&) const = default;
};

}  // namespace postern::certs
