#pragma once

#include <set>
#include <string>

#include "policy/host_pattern.hpp"

namespace postern {

struct TerminatedHosts;

// The hosts that an authority may vouch for. A new scope holds none.
struct NameScope {
    bool any_name = false;
    std::set<std::string> domains;  // each with all names below it: X.509 has no narrower form
    std::set<Network> networks;

    static NameScope everything();
    static NameScope of(const TerminatedHosts& terminated);

    void add(const HostPattern& pattern);

    bool operator==(const NameScope&) const = default;
};

}  // namespace postern
