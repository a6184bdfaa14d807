#include "run/way_out.hpp"

#include <algorithm>
#include <set>

#include "base/process/signals.hpp"
#include "certs/origin_trust.hpp"
#include "gateway/client/gateway_link.hpp"
#include "policy/judges.hpp"
#include "run/tool_proxies.hpp"

namespace postern::run {
namespace {

std::vector<std::uint16_t> ports_of(const std::vector<policy::Rule>& rules) {
    std::set<std::uint16_t> ports;
    for (const auto& rule : rules) {
        if (rule.hosts.ports.kind == policy::Ports::Kind::one) ports.insert(rule.hosts.ports.number);
    }
    return {ports.begin(), ports.end()};
}

void go_out_from_here(WayOut& way, std::vector<certs::ToolAuthority> of_tools) {
    way.settings.routing = proxy::Routing::from_environment();
    way.settings.load_trust = certs::origin_trust(certs::TrustSources::from_environment(), {}, std::move(of_tools));
    const auto& routing = way.settings.routing;
    if (const auto& parent = routing.for_other ? routing.for_other : routing.for_http) {
        way.description = "through the proxy " + parent->address.text();
    }
}

void go_through_gateway(WayOut& way, const gateway::GatewayLink& link) {
    way.judge = link.judge(std::move(way.judge));
    for (auto& variable : link.placeholders()) {
        std::erase_if(way.placeholders, [&](const auto& local) { return local.name == variable.name; });
        way.placeholders.push_back(std::move(variable));
    }
    way.settings.routing = {.for_http = link.gateway, .for_other = link.gateway, .parent_is_gateway = true};
    way.settings.load_trust = certs::origin_trust(certs::TrustSources::from_environment(),
                                                  link.profile.authority + link.profile.listener_authorities);
    way.authorities = link.profile.authority;  // for hosts that the gateway starts to terminate during the run
    way.grant_expires = link.grant_expires;
    way.description = "through the gateway " + link.gateway.address.text();
}

}  // namespace

void start_tls_library() {
    certs::Authority().certificate({});
}

std::future<void> start_tls_library_for(const policy::Policy& policy) {
    if (policy.requests.unconfined || policy::terminated_hosts(policy).none()) return {};
    return std::async(std::launch::async, [] {
        block_all_signals();
        start_tls_library();
    });
}

WayOut WayOut::open(const policy::Policy& policy, masking::Vault vault, const std::filesystem::path& home,
                    const WritablePlaces& places) {
    WayOut way;
    way.judge = policy::make_judge(policy);
    way.vault = std::make_shared<masking::Vault>(std::move(vault));
    way.settings.allowed_ports = ports_of(policy.allow);
    way.placeholders = way.vault->variables();
    way.terminated = policy::terminated_hosts(policy);
    if (policy.gateway.value) {
        const auto link = gateway::GatewayLink::open(*policy.gateway.value);
        go_through_gateway(way, link);
        std::ranges::copy(link.profile.terminated, std::back_inserter(way.terminated.hosts));
    } else {
        go_out_from_here(way, certs::tool_authorities(home, places));
    }
    way.settings.routing.of_tools = tool_proxies(home, places);
    return way;
}

void WayOut::add_authority() {
    if (terminated.none()) return;
    authority = std::make_shared<certs::Authority>();
    if (!terminated.hosts.empty()) likely_host = policy::Host::parse(terminated.hosts.front().name);
    authorities += authority->certificate(certs::NameScope::of(terminated));
}

}  // namespace postern::run
