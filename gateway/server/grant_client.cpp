#include "gateway/server/grant_client.hpp"

#include <fmt/core.h>

#include "policy/judges.hpp"

namespace postern::gateway {

void GrantClient::follow(const Configuration& configuration) {
    judge = configuration.needs_grants ? policy::narrow_judge(configuration.judge, grant.allow) : configuration.judge;
    if (vault && vault->follow(configuration.keyring)) return;
    vault = std::make_shared<masking::Vault>(configuration.keyring, grant.secrets, key.placeholder_key(), grant.id);
}

Profile GrantClient::profile(const Configuration& configuration, const policy::Host& gateway) const {
    const auto& policy = configuration.policy;
    const auto& rules = configuration.needs_grants ? grant.allow : policy.allow;
    // All the grant's hosts, because a reload may start terminating any of them while its holder is at work.
    certs::NameScope granted;
    for (const auto& rule : rules) granted.add(rule.hosts);
    Profile profile{.authority = authority->certificate(granted), .terminated = terminated_for(policy, rules)};

    certs::NameScope listener;
    listener.add(policy::HostPattern::of({gateway, 443}));
    for (const auto& each : configuration.keys)
        profile.listener_authorities += certs::Authority(each.listener_seed()).certificate(listener);

    for (const auto& [name, placeholder] : vault->variables())
        profile.variables.push_back(fmt::format("{}={}", name, placeholder));
    for (const auto& name : grant.secrets) {
        if (vault->only(name).variables().empty()) profile.missing_secrets.push_back(name);
    }
    return profile;
}

}  // namespace postern::gateway
