#include "policy/repos/repo_scope.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/shell_words.hpp"
#include "policy/entry_as_fix.hpp"
#include "policy/request_path.hpp"

namespace postern::policy {
namespace {

// A remote comes after every named rule, so that `acme/*:agent/*` limits the workspace's repository too.
std::size_t narrowness(const RepoRule& rule) {
    if (rule.kind != RepoRule::Kind::named) return 0;
    return rule.path.ends_with('*') ? rule.path.size() : std::string::npos;
}

std::string scope_fix(RepoScope::Kind kind, std::string_view option, std::string_view request, std::string_view key,
                      const std::string& rule) {
    using enum RepoScope::Kind;
    if (kind == lock) return {};
    if (kind == locked_run_without_approver) return entry_as_fix(key, rule);
    auto fix = fmt::format("{} {}", kind == run_with_locked_options ? request : option, shell_word(rule));
    if (kind == gateway) fix.insert(0, "postern serve ");
    if (kind == grant) fix.insert(0, "postern grant ");
    return fix;
}

}  // namespace

bool RepoScope::is_open() const {
    const auto is_star = [](const RepoRule& rule) { return rule.host.empty() && rule.path == "*"; };
    const auto limits_refs = [](const RepoRule& rule) { return !rule.refs.empty(); };
    return std::ranges::any_of(repos, is_star) && std::ranges::none_of(repos, limits_refs);
}

std::vector<const RepoRule*> RepoScope::rules_for(const CodeHost& host, std::string_view repository) const {
    std::vector<const RepoRule*> found;
    for (const auto& rule : repos) {
        if (!rule.matches(repository) || (!rule.host.empty() && std::ranges::count(host.names, rule.host) == 0))
            continue;
        if (!found.empty() && narrowness(rule) > narrowness(*found.front())) found.clear();
        if (found.empty() || narrowness(rule) == narrowness(*found.front())) found.push_back(&rule);
    }
    return found;
}

const Rule* RepoScope::rule_naming(const Destination& destination, std::string_view method,
                                   std::string_view target) const {
    for (const auto& secret : secrets)
        if (secret.token_url && secret.is_token_request(destination, method, target)) return &*secret.token_url;
    const auto readings = path_readings(target);
    if (readings.empty()) return nullptr;
    const auto found = std::ranges::find_if(allow, [&](const Rule& rule) {
        return rule.hosts.matches(destination) && std::ranges::count(rule.methods, method) > 0 && rule.path &&
               rule.path->segments() == readings.front();
    });
    return found == allow.end() ? nullptr : &*found;
}

bool RepoScope::names_host(const Destination& destination) const {
    return std::ranges::any_of(allow, [&](const Rule& rule) { return rule.hosts.matches(destination); });
}

std::string RepoScope::repo_fix(const std::string& rule) const {
    return scope_fix(kind, "--repo", "--request-repo", "repos", rule);
}

std::string RepoScope::allow_fix(const std::string& rule) const {
    return scope_fix(kind, "--allow", "--request", "allow", rule);
}

std::string RepoScope::decided_by() const {
    if (kind == Kind::lock) return fmt::format(" (decided by the lock at {})", source);
    if (kind == Kind::gateway) return " (decided by the gateway's policy)";
    return kind == Kind::grant ? " (decided by the grant)" : "";
}

}  // namespace postern::policy
