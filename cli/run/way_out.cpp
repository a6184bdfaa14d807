#include "cli/run/way_out.hpp"

#include "certs/origin_trust.hpp"
#include "policy/judges.hpp"

namespace postern {

WayOut WayOut::open(const Policy& policy, std::shared_ptr<const Keyring> keyring) {
    WayOut way;
    way.judge = make_judge(policy);
    way.vault = std::make_shared<Vault>(std::move(keyring));
    way.placeholders = way.vault->variables();
    way.settings.routing = Routing::from_environment();
    way.settings.load_trust = origin_trust(TrustSources::from_environment());
    const auto& routing = way.settings.routing;
    if (const auto& parent = routing.for_other ? routing.for_other : routing.for_http) {
        way.description = "through the proxy " + parent->address.text();
    }
    if (const auto terminated = terminated_hosts(policy); !terminated.none()) {
        way.authority = std::make_shared<Authority>();
        way.authorities = way.authority->certificate(NameScope::of(terminated));
    }
    return way;
}

}  // namespace postern
