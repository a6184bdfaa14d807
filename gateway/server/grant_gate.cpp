#include "gateway/server/grant_gate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "audit/format.hpp"
#include "base/digest.hpp"
#include "base/limits.hpp"
#include "base/utc_time.hpp"
#include "gateway/grants/login.hpp"
#include "policy/judges.hpp"
#include "policy/layers/code_host_entries.hpp"
#include "policy/repos/repo_judges.hpp"
#include "policy/termination.hpp"
#include "proxy/masking/vault/placeholders.hpp"

namespace postern::gateway {
namespace {

void log_grant(audit::AuditLog& log, const Grant& grant) {
    std::vector<std::string> rules;
    std::ranges::transform(grant.allow, std::back_inserter(rules), &policy::Rule::text);
    std::vector<std::string> repos;
    std::ranges::transform(grant.repos, std::back_inserter(repos), &policy::RepoRule::text);
    log.add(audit::audit_event::grant, [&](JsonObject& line) {
        line.text("subject", grant.subject).text("grant", grant.id).text("key", grant.key_id);
        line.text("expires", time_text(grant.expires)).texts("allow", rules).texts("granted_secrets", grant.secrets);
        if (!repos.empty()) line.texts("repos", repos);
    });
}

std::shared_ptr<const policy::Judge> grant_judge(const Configuration& configuration, const Grant& grant,
                                                 const GatewayKey& key) {
    auto hosts = policy::code_hosts_of(grant.code_hosts);
    std::ranges::copy(configuration.built_in_code_hosts, std::back_inserter(hosts));
    auto repos = policy::repo_judge_for_grant(configuration.policy, grant.allow, grant.repos, hosts);
    // The same on every loop and replica.
    if (!repos.scopes.empty()) repos.ticket_key = hmac_sha256(key.placeholder_key(), "LFS tickets of " + grant.id);
    return policy::with_repos(policy::narrow_judge(configuration.judge, grant.allow), std::move(repos));
}

}  // namespace

void GrantClient::follow(const Configuration& configuration) {
    judge = configuration.needs_grants ? grant_judge(configuration, grant, key) : configuration.judge;
    if (vault && vault->follow(configuration.keyring)) return;
    vault = std::make_shared<masking::Vault>(configuration.keyring, grant.secrets, key.placeholder_key(), grant.id);
}

Profile GrantClient::profile(const Configuration& configuration, const policy::Host& gateway) const {
    const auto& policy = configuration.policy;
    const auto& rules = configuration.needs_grants ? grant.allow : policy.allow;
    // All the grant's hosts, because a reload may start terminating any of them while its holder is at work.
    certs::NameScope granted;
    for (const auto& rule : rules) granted.add(rule.hosts);
    Profile profile{.authority = authority->certificate(granted),
                    .terminated = policy::terminated_for(policy, rules, judge->repos())};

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

GrantGate::GrantGate(std::shared_ptr<const Configuration> configuration, Seats& seats, audit::AuditLog& log,
                     LoopCounters& counters)
    : configuration_(std::move(configuration)),
      seats_(&seats),
      log_(&log),
      counters_(&counters),
      forget_at_size_(limits::idle_grants) {}

proxy::Admission GrantGate::admit(std::string_view login) {
    const auto [token, placeholders] = GatewayLogin::parse(configuration_->needs_grants ? login : "");
    auto known = clients_.find(token);
    if (known == clients_.end() ||
        (known->second->expires && std::chrono::system_clock::now() >= *known->second->expires)) {
        auto checked_grant = check(token);
        if (const auto* refusal = std::get_if<GrantRefusal>(&checked_grant)) return refuse(*refusal);
        if (clients_.size() >= forget_at_size_) forget_idle(std::chrono::seconds(0));
        known = clients_.try_emplace(token, make_client(std::get<Grant>(std::move(checked_grant)))).first;
    }
    const auto& client = known->second;
    client->last_admitted = std::chrono::steady_clock::now();
    const std::size_t count = std::min(placeholders.size(), client->vault->placeholders()->secrets().size());
    for (const auto& placeholder : std::span(placeholders).first(count)) client->vault->recognise(placeholder);
    auto seat = seats_->take(client->grant.id);
    if (seat) {
        client->memory = seats_->memory_of(client->grant.id);
        return {client, std::move(seat)};
    }
    return refuse({RefusalCause::too_many_connections,
                   fmt::format("the grant has {} connections open, which is the gateway's --connections-per-grant",
                               seats_->most_per_grant())});
}

proxy::Admission GrantGate::refuse(const GrantRefusal& refusal) {
    ++counters_->refusals.at(static_cast<std::size_t>(refusal.cause));
    return {.status = refusal.cause == RefusalCause::too_many_connections ? 429 : 407, .why = refusal.why};
}

std::variant<Grant, GrantRefusal> GrantGate::check(std::string_view token) const {
    if (!configuration_->needs_grants) return Grant{.key_id = configuration_->keys.front().id};
    auto result = check_grant(token, configuration_->keys, std::chrono::system_clock::now());
    if (const auto* grant = std::get_if<Grant>(&result); grant && configuration_->revokes(*grant)) {
        return GrantRefusal{RefusalCause::revoked, "the grant has been revoked"};
    }
    return result;
}

std::shared_ptr<GrantClient> GrantGate::make_client(Grant grant) {
    auto client = std::make_shared<GrantClient>();
    client->key = *std::ranges::find(configuration_->keys, grant.key_id, &GatewayKey::id);
    auto& authority = authorities_[client->key.seed];
    if (!authority) authority = std::make_shared<certs::Authority>(client->key.authority_seed());
    client->authority = authority;
    client->recorder = std::make_shared<CountingRecorder>(*log_, grant.subject, *counters_);
    if (configuration_->needs_grants) {
        client->expires = grant.expires;
        client->most_origin_connections = seats_->most_per_grant() + limits::idle_origin_connections;
        log_grant(*log_, grant);
    }
    client->grant = std::move(grant);
    client->follow(*configuration_);
    return client;
}

std::optional<std::string> GrantGate::page(const proxy::Client& client, std::string_view path) const {
    const auto gateway =
        path.starts_with(profile_path) ? policy::Host::parse(path.substr(profile_path.size())) : std::nullopt;
    if (!gateway) return std::nullopt;
    return static_cast<const GrantClient&>(client).profile(*configuration_, *gateway).json();
}

// Signed by the oldest key: every live grant pins that one.
certs::Leaf GrantGate::certificate(const policy::Host& host) {
    if (configuration_->given_certificate) return configuration_->given_certificate->leaf();
    if (!listener_chain_) {
        listener_authority_.emplace(configuration_->keys.front().listener_seed());
        listener_chain_.emplace(listener_authority_->certificate(certs::NameScope::everything()));
    }
    auto leaf = listener_authority_->leaf_for(host);
    leaf.chain = listener_chain_->certificates();
    return leaf;
}

std::vector<std::shared_ptr<proxy::Client>> GrantGate::reload(std::shared_ptr<const Configuration> configuration) {
    configuration_ = std::move(configuration);
    listener_chain_.reset();
    authorities_.clear();
    std::vector<std::shared_ptr<proxy::Client>> ended;
    std::erase_if(clients_, [&](const auto& entry) {
        const auto& client = entry.second;
        const bool holds =
            std::ranges::count(configuration_->keys, client->key) > 0 && !configuration_->revokes(client->grant);
        holds ? client->follow(*configuration_) : ended.push_back(client);
        return !holds;
    });
    return ended;
}

// A client with a connection must stay, or a reload would not reach it.
void GrantGate::forget_idle(std::chrono::seconds idle_time) {
    const auto before = std::chrono::steady_clock::now() - idle_time;
    std::erase_if(clients_, [&](const auto& entry) {
        return entry.second->last_admitted <= before && !seats_->has_any(entry.second->grant.id);
    });
    forget_at_size_ = clients_.size() + limits::idle_grants;
}

}  // namespace postern::gateway
