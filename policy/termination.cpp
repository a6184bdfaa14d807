#include "policy/termination.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.hpp"
#include "policy/policy.hpp"
#include "policy/repos/repo_judges.hpp"

namespace postern::policy {
namespace {

// Mail, directories, queues and databases under TLS, which carry no requests to read.
constexpr std::array<std::uint16_t, 17> ports_of_other_protocols{465,  563,  636,  853,  989,  990,  993,  995,  1433,
                                                                 5223, 5432, 5671, 6379, 6380, 6697, 8883, 27017};

bool has_other_protocols(const Rule& rule) {
    return std::ranges::any_of(ports_of_other_protocols, [&](auto port) { return rule.hosts.ports.contains(port); });
}

void add_hosts_of_request_rules(std::vector<HostPattern>& hosts, const std::vector<Rule>& rules) {
    for (const auto& rule : rules) {
        if (rule.is_per_request()) hosts.push_back(rule.hosts);
    }
}

// Where must_be_read() can be true without `inspect`.
std::vector<HostPattern> hosts_to_read(const Policy& policy, const RepoJudge& repos) {
    std::vector<HostPattern> hosts;
    for (const auto& host : repos.hosts) std::ranges::copy(host->hosts, std::back_inserter(hosts));
    for (const auto& secret : policy.secrets) std::ranges::copy(secret.hosts, std::back_inserter(hosts));
    add_hosts_of_request_rules(hosts, policy.allow);
    add_hosts_of_request_rules(hosts, policy.deny);
    return hosts;
}

std::optional<HostPattern> overlap(HostPattern left, HostPattern right) {
    if (!left.ports.contains(right.ports) && !right.ports.contains(left.ports)) return std::nullopt;
    left.ports = right.ports = left.ports.contains(right.ports) ? right.ports : left.ports;
    if (left.covers(right)) return right;
    if (right.covers(left)) return left;
    return std::nullopt;
}

// A deny rule may name all of *.com, which no allow rule can spell.
bool can_be_allowed(const HostPattern& pattern) try {
    return HostPattern::parse(pattern.text(Purpose::allow), Purpose::allow) == pattern;
} catch (const Error&) {
    return false;
}

}  // namespace

bool terminates_tls(const Verdict& connection, bool has_secret, std::uint16_t port) {
    const bool carries_no_requests = connection.may_be_opaque && std::ranges::count(ports_of_other_protocols, port) > 0;
    return must_be_read(connection, has_secret) && !carries_no_requests;
}

TerminatedHosts terminated_hosts(const Policy& policy) {
    auto hosts = hosts_to_read(policy, repo_judge_for(policy));
    const auto is_unbounded = [](const HostPattern& pattern) {
        return pattern.kind == HostPattern::Kind::every_name || pattern.kind == HostPattern::Kind::everything;
    };
    if (policy.inspect.value || std::ranges::any_of(hosts, is_unbounded)) return {.any = true};
    for (auto& pattern : hosts) pattern.ports = {Ports::Kind::all};
    std::ranges::sort(hosts);
    hosts.erase(std::ranges::unique(hosts).begin(), hosts.end());
    return {.hosts = std::move(hosts)};
}

std::vector<HostPattern> terminated_for(const Policy& policy, const std::vector<Rule>& allow, const RepoJudge* repos) {
    auto read = hosts_to_read(policy, repos ? *repos : RepoJudge{});
    add_hosts_of_request_rules(read, allow);
    if (policy.inspect.value) std::ranges::transform(allow, std::back_inserter(read), &Rule::hosts);
    std::set<HostPattern> terminated;
    for (const auto& rule : allow) {
        for (const auto& pattern : read) {
            if (const auto both = overlap(rule.hosts, pattern))
                terminated.insert(can_be_allowed(*both) ? *both : rule.hosts);
        }
    }
    return {terminated.begin(), terminated.end()};
}

bool may_tunnel(const Policy& policy) {
    if (policy.gateway.value || !policy.forward_ports.empty()) return true;
    if (!policy.inspect.value && (policy.ask.value || policy.reviewer.value || policy.learn.value)) return true;
    return std::ranges::any_of(policy.allow, [&](const Rule& rule) {
        const auto covers_rule = [&](const HostPattern& bound) { return bound.covers(rule.hosts); };
        const auto binds_rule = [&](const SecretSpec& secret) {
            return !secret.optional && std::ranges::any_of(secret.hosts, covers_rule);
        };
        const bool is_read = policy.inspect.value || std::ranges::any_of(policy.secrets, binds_rule);
        return !rule.is_per_request() && (!is_read || has_other_protocols(rule));
    });
}

}  // namespace postern::policy
