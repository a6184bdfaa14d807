#include "cli/run/way_out.hpp"

#include <algorithm>

#include "certs/origin_trust.hpp"
#include "cli/gateway/gateway_link.hpp"
#include "policy/judges.hpp"

namespace postern {
namespace {

void go_out_from_here(WayOut& way) {
    way.settings.routing = Routing::from_environment();
    way.settings.load_trust = origin_trust(TrustSources::from_environment());
    const auto& routing = way.settings.routing;
    if (const auto& parent = routing.for_other ? routing.for_other : routing.for_http) {
        way.description = "through the proxy " + parent->address.text();
    }
}

void go_through_gateway(WayOut& way, const GatewayLink& link) {
    way.judge = link.judge(std::move(way.judge));
    for (auto& variable : link.placeholders()) {
        std::erase_if(way.placeholders, [&](const auto& local) { return local.name == variable.name; });
        way.placeholders.push_back(std::move(variable));
    }
    way.settings.routing = {.for_http = link.gateway, .for_other = link.gateway, .parent_is_gateway = true};
    way.settings.load_trust =
        origin_trust(TrustSources::from_environment(), link.profile.authority + link.profile.listener_authorities);
    way.authorities = link.profile.authority;  // for hosts that the gateway starts to terminate during the run
    way.description = "through the gateway " + link.gateway.address.text();
}

}  // namespace

WayOut WayOut::open(const Policy& policy, std::shared_ptr<const Keyring> keyring) {
    WayOut way;
    way.judge = make_judge(policy);
    way.vault = std::make_shared<Vault>(std::move(keyring));
    way.placeholders = way.vault->variables();
    auto terminated = terminated_hosts(policy);
    if (policy.gateway.value) {
        const auto link = GatewayLink::open(*policy.gateway.value);
        go_through_gateway(way, link);
        std::ranges::copy(link.profile.terminated, std::back_inserter(terminated.hosts));
    } else {
        go_out_from_here(way);
    }
    if (!terminated.none()) {
        way.authority = std::make_shared<Authority>();
        if (!terminated.hosts.empty()) way.likely_host = Host::parse(terminated.hosts.front().name);
        way.authorities += way.authority->certificate(NameScope::of(terminated));
    }
    return way;
}

}  // namespace postern
