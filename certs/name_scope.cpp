#include "certs/name_scope.hpp"

#include "policy/policy.hpp"

namespace postern {

NameScope NameScope::everything() {
    return {.any_name = true, .networks = {Network::parse("0.0.0.0/0"), Network::parse("::/0")}};
}

NameScope NameScope::of(const TerminatedHosts& terminated) {
    if (terminated.any) return everything();
    NameScope scope;
    for (const auto& pattern : terminated.hosts) scope.add(pattern);
    return scope;
}

void NameScope::add(const HostPattern& pattern) {
    switch (pattern.kind) {
        case HostPattern::Kind::name:
        case HostPattern::Kind::below_name:
            domains.insert(pattern.name);
            break;
        case HostPattern::Kind::network:
            networks.insert(pattern.network);
            break;
        case HostPattern::Kind::every_name:
            any_name = true;
            break;
        case HostPattern::Kind::everything:
            *this = everything();
            break;
    }
}

}  // namespace postern
