#include "run/opening_line.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "launcher/file_plan.hpp"

namespace postern::run {
namespace {

constexpr std::size_t rules_named = 6;

std::string listed(std::string_view label, const auto& items) {
    return items.empty() ? "" : fmt::format("{}{}", label, fmt::join(items, ", "));
}

// A preset stands for its rules.
std::string allowed_hosts(const policy::Policy& policy) {
    std::vector<std::string> names;
    const auto name = [&](const std::string& text) {
        if (std::ranges::find(names, text) == names.end()) names.push_back(text);
    };
    std::size_t unnamed = 0;
    for (const auto& rule : policy.allow) {
        if (rule.source.kind == policy::Source::Kind::preset) continue;
        if (names.size() < rules_named || rule.hosts.kind == policy::HostPattern::Kind::every_name) {
            name(rule.text);
        } else {
            ++unnamed;
        }
    }
    if (unnamed > 0) name(fmt::format("{} more", unnamed));
    for (const auto& preset : policy.presets) name("preset " + preset.value);
    return listed("", names);
}

std::string network_part(const policy::Policy& policy) {
    if (policy.gateway.value) return "network: what the grant allows";
    if (policy.learn.value) return "network: unlisted public hosts are let through, to learn them";
    const auto hosts = allowed_hosts(policy);
    if (!policy.ask.value && !policy.reviewer.value) return "network: " + (hosts.empty() ? "none" : hosts);
    return "network: " + hosts + (hosts.empty() ? "" : " and ") + "what is approved";
}

std::string abridged_list(std::vector<std::string> names) {
    if (names.size() > rules_named) {
        const auto unnamed = names.size() - rules_named;
        names.resize(rules_named);
        names.push_back(fmt::format("{} more", unnamed));
    }
    return listed("", names);
}

std::string repositories_part(const policy::Policy& policy) {
    if (policy.code_hosts.empty() || policy.gateway.value) return "";
    const auto is_upstream = [](const policy::RepoRule& rule) { return rule.kind == policy::RepoRule::Kind::upstream; };
    std::vector<std::string> writable;
    std::vector<std::string> upstreams;
    for (const auto& rule : policy.repos) {
        const auto opens_it = [&](const policy::RepoRule& other) {
            return !is_upstream(other) && other.matches(rule.path) && (other.host.empty() || other.host == rule.host);
        };
        if (is_upstream(rule) && std::ranges::any_of(policy.repos, opens_it)) continue;
        auto& names = is_upstream(rule) ? upstreams : writable;
        if (std::ranges::find(names, rule.text) == names.end()) names.push_back(rule.text);
    }
    return "writable repositories: " + (writable.empty() ? "none" : abridged_list(writable)) +
           (upstreams.empty() ? "" : "; pull requests, issues and comments only: " + abridged_list(upstreams));
}

std::vector<std::string> fence_parts(const policy::Policy& policy, const Applied& applied) {
    std::vector<std::string> parts{network_part(policy),
                                   repositories_part(policy),
                                   applied.route,
                                   policy.inspect.value ? "every request inspected" : "",
                                   listed("forwarded ports: ", policy::values_of(policy.forward_ports)),
                                   listed("published ports: ", policy::values_of(policy.publish_ports)),
                                   listed("masked: ", applied.masked),
                                   listed("withheld: ", applied.withheld),
                                   applied.files,
                                   applied.kernel};
    std::erase(parts, "");
    return parts;
}

}  // namespace

std::string opening_line(const policy::Policy& policy, const Applied& applied) {
    return printable(fmt::format("{}", fmt::join(fence_parts(policy, applied), "; ")));
}

std::string status_text(const policy::Policy& policy, const Applied& applied) {
    std::string text;
    for (const auto& part : fence_parts(policy, applied)) text += printable(part) + '\n';
    for (const auto& [key, rules] : {std::pair("allow", &policy.allow), std::pair("deny", &policy.deny)}) {
        const auto shown = std::span(*rules).first(std::min(rules->size(), limits::audit_policy_values));
        for (const auto& rule : shown)
            text += printable(fmt::format("{}: {} ({})", key, rule.text, rule.source)) + '\n';
        if (shown.size() < rules->size()) text += fmt::format("{}: and {} more\n", key, rules->size() - shown.size());
    }
    return text;
}

std::filesystem::path status_path() {
    return launcher::FilePlan::private_file("status");
}

}  // namespace postern::run
