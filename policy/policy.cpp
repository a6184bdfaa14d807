#include "policy/policy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace postern::policy {
namespace {

constexpr std::array<std::string_view, 3> mode_names{"read-only", "workspace-write", "full-access"};

}  // namespace

std::string_view file_mode_name(FileMode mode) {
    return mode_names.at(static_cast<std::size_t>(mode));
}

FileMode parse_file_mode(std::string_view name) {
    const auto* const found = std::ranges::find(mode_names, lowered(name));
    if (found == mode_names.end()) {
        throw Error(fmt::format("'{}' is not a mode: use read-only, workspace-write or full-access", printable(name)));
    }
    return static_cast<FileMode>(found - mode_names.begin());
}

void grant_requests(Policy& policy) {
    std::ranges::copy(policy.requests.rules, std::back_inserter(policy.allow));
    std::ranges::copy(policy.requests.write, std::back_inserter(policy.files.write));
    policy.requests.rules.clear();
    policy.requests.write.clear();
}

TerminatedHosts terminated_hosts(const Policy& policy) {
    std::vector<HostPattern> hosts;
    for (const auto& secret : policy.secrets) std::ranges::copy(secret.hosts, std::back_inserter(hosts));
    for (const auto* rules : {&policy.allow, &policy.deny}) {
        for (const auto& rule : *rules) {
            if (rule.is_per_request()) hosts.push_back(rule.hosts);
        }
    }
    const auto is_unbounded = [](const HostPattern& pattern) {
        return pattern.kind == HostPattern::Kind::every_name || pattern.kind == HostPattern::Kind::everything;
    };
    if (policy.inspect.value || std::ranges::any_of(hosts, is_unbounded)) return {.any = true};
    for (auto& pattern : hosts) pattern.ports = {Ports::Kind::all};
    std::ranges::sort(hosts);
    hosts.erase(std::ranges::unique(hosts).begin(), hosts.end());
    return {.hosts = std::move(hosts)};
}

bool may_tunnel(const Policy& policy) {
    if (policy.gateway.value || !policy.forward_ports.empty()) return true;
    if (policy.inspect.value) return false;
    if (policy.ask.value || policy.reviewer.value || policy.learn.value) return true;
    return std::ranges::any_of(policy.allow, [&](const Rule& rule) {
        const auto covers_rule = [&](const HostPattern& bound) { return bound.covers(rule.hosts); };
        const auto binds_rule = [&](const SecretSpec& secret) {
            return !secret.optional && std::ranges::any_of(secret.hosts, covers_rule);
        };
        return !rule.is_per_request() && std::ranges::none_of(policy.secrets, binds_rule);
    });
}

}  // namespace postern::policy
