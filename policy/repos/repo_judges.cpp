#include "policy/repos/repo_judges.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace postern::policy {
namespace {

class CodeHostJudge final : public Judge {
public:
    CodeHostJudge(std::shared_ptr<const Judge> inner, RepoJudge repos)
        : inner_(std::move(inner)), repos_(std::move(repos)) {}

    Verdict judge_connection(const Destination& destination) const override {
        auto verdict = inner_->judge_connection(destination);
        if (repos_.find_host(destination)) {
            verdict.per_request = true;
            verdict.may_be_opaque = false;
        }
        return verdict;
    }

    Verdict judge_request(const Destination& destination, std::string_view method,
                          std::string_view target) const override {
        return inner_->judge_request(destination, method, target);
    }

    Verdict judge_address(const Destination& destination, const IpAddress& address,
                          std::span<const IpAddress> own) const override {
        return inner_->judge_address(destination, address, own);
    }

    const RepoJudge* repos() const override { return &repos_; }

private:
    std::shared_ptr<const Judge> inner_;
    RepoJudge repos_;
};

RepoScope scope_of(RepoScope::Kind kind, std::vector<RepoRule> repos, const std::vector<Rule>& allow) {
    RepoScope scope{kind, std::move(repos)};
    std::ranges::copy_if(allow, std::back_inserter(scope.allow),
                         [](const Rule& rule) { return rule.hosts.kind == HostPattern::Kind::name; });
    return scope;
}

RepoJudge within_locks(const Policy& policy, CodeHosts hosts, std::vector<RepoScope> scopes) {
    // First, so that no block offers a fix that a lock would defeat.
    for (const auto& lock : policy.locks) {
        if (lock.repos_within)
            scopes.insert(scopes.begin(), {RepoScope::Kind::lock, *lock.repos_within, {}, lock.source});
    }
    std::erase_if(scopes, [](const RepoScope& scope) { return scope.is_open(); });
    if (hosts.empty() || scopes.empty()) return {};
    return {.hosts = std::move(hosts), .scopes = std::move(scopes), .ticket_key = random_bytes(32)};
}

}  // namespace

RepoJudge repo_judge_for(const Policy& policy) {
    if (policy.code_hosts.empty()) return {};
    const bool is_locked = std::ranges::count(policy.locks, false, &Lock::options) > 0;
    const auto locked = policy.ask.value || policy.reviewer.value ? RepoScope::Kind::run_with_locked_options
                                                                  : RepoScope::Kind::locked_run_without_approver;
    const auto kind = is_locked ? locked : RepoScope::Kind::run;
    auto scope = scope_of(kind, policy.repos, policy.allow);
    scope.secrets = policy.secrets;
    return within_locks(policy, policy.code_hosts, {std::move(scope)});
}

RepoJudge repo_judge_for_grant(const Policy& policy, const std::vector<Rule>& allow, const std::vector<RepoRule>& repos,
                               const CodeHosts& hosts) {
    auto all_hosts = policy.code_hosts;
    if (!repos.empty()) all_hosts.insert(all_hosts.end(), hosts.begin(), hosts.end());
    if (all_hosts.empty()) return {};
    std::vector<RepoScope> scopes;
    if (!policy.repos.empty()) scopes.push_back(scope_of(RepoScope::Kind::gateway, policy.repos, policy.allow));
    if (!repos.empty() || scopes.empty()) scopes.push_back(scope_of(RepoScope::Kind::grant, repos, allow));
    return within_locks(policy, std::move(all_hosts), std::move(scopes));
}

std::shared_ptr<const Judge> with_repos(std::shared_ptr<const Judge> inner, RepoJudge repos) {
    if (repos.scopes.empty() && !inner->repos()) return inner;
    if (repos.scopes.empty()) repos.hosts.clear();
    return std::make_shared<CodeHostJudge>(std::move(inner), std::move(repos));
}

}  // namespace postern::policy
