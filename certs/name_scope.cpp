#include "certs/name_scope.hpp"

#include "policy/policy.hpp"

namespace postern::certs {

NameScope NameScope::everything() {
    return {.any_name = true, .networks = {policy::Network::parse("0.0.0.0/0"), policy::Network::parse("::/0")}};
}

NameScope NameScope::of(const policy::TerminatedHosts& terminated) {
    if (terminated.any) return everything();
    NameScope scope;
    for (const auto& pattern : terminated.hosts) scope.add(pattern);
    return scope;
}

void NameScope::add(const policy::HostPattern& pattern) {
    switch (pattern.kind) {
        case policy::HostPattern::Kind::name:
        case policy::HostPattern::Kind::below_name:
            domains.insert(pattern.name);
            break;
        case policy::HostPattern::Kind::network:
            networks.insert(pattern.network);
            break;
        case policy::HostPattern::Kind::every_name:
            any_name = true;
            break;
        case policy::HostPattern::Kind::everything:
            *this = everything();
            break;
    }
}

}  // namespace postern::certs
