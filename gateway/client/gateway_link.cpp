#include "gateway/client/gateway_link.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "gateway/client/profile_request.hpp"
#include "gateway/grants/grant.hpp"
#include "gateway/grants/login.hpp"
#include "policy/repos/repo_judge.hpp"

namespace postern::gateway {
namespace {

class GatewayJudge final : public policy::Judge {
public:
    GatewayJudge(std::shared_ptr<const policy::Judge> local, std::vector<policy::HostPattern> terminated,
                 policy::RepoJudge repos)
        : local_(std::move(local)), terminated_(std::move(terminated)), repos_(std::move(repos)) {}

    policy::Verdict judge_connection(const policy::Destination& destination) const override {
        auto verdict = local_->judge_connection(destination);
        const auto matches = [&](const policy::HostPattern& pattern) { return pattern.matches(destination); };
        verdict.per_request = verdict.per_request || std::ranges::any_of(terminated_, matches);
        return verdict;
    }

    policy::Verdict judge_request(const policy::Destination& destination, std::string_view method,
                                  std::string_view target) const override {
        return local_->judge_request(destination, method, target);
    }

    policy::Verdict judge_address(const policy::Destination& destination, const policy::IpAddress& address,
                                  std::span<const policy::IpAddress> own) const override {
        return local_->judge_address(destination, address, own);
    }

    const policy::RepoJudge* repos() const override { return repos_.scopes.empty() ? nullptr : &repos_; }

private:
    std::shared_ptr<const policy::Judge> local_;
    std::vector<policy::HostPattern> terminated_;
    policy::RepoJudge repos_;
};

proxy::ParentProxy gateway_at(const std::string& url) {
    if (url.find('@') != std::string::npos)
        throw Error("--gateway takes no login: the grant belongs in $POSTERN_GRANT, where other users cannot see it");
    try {
        auto gateway = proxy::ParentProxy::parse(trimmed(url));
        if (gateway.socks) throw Error("a gateway is spoken to in HTTP");
        return gateway;
    } catch (const Error&) {
        throw Error("--gateway takes a URL such as https://gateway.example.com:3128");
    }
}

Grant grant_in(std::string_view token) try {
    return token.empty() ? Grant() : read_own_grant(token);
} catch (const Error& error) {
    throw Error(fmt::format("POSTERN_GRANT: {}; set it to what `postern grant` prints", error.what()));
}

}  // namespace

GatewayLink GatewayLink::open(const std::string& url) {
    GatewayLink link{gateway_at(url)};
    const char* variable = std::getenv("POSTERN_GRANT");
    const auto token = trimmed(variable ? variable : "");
    const auto grant = grant_in(token);
    link.grant_names_repos = !grant.repos.empty();
    if (!token.empty()) link.grant_expires = grant.expires;
    GatewayLogin login{std::string(token)};
    if (!token.empty()) link.gateway.login = login.text();
    try {
        link.profile = request_profile(link.gateway, grant.listener_pins);
        if (const auto& missing = link.profile.missing_secrets; !missing.empty()) {
            throw Error(fmt::format(
                "the grant names the secret {}, which the gateway's policy does not have, or has only as a mask_file",
                printable(missing.front())));
        }
    } catch (const Error& error) {
        throw Error(fmt::format("{}cannot use the gateway {}: {}",
                                token.empty() ? "POSTERN_GRANT is not set; without a grant, " : "",
                                link.gateway.address.text(), error.what()));
    }
    for (const auto& each : link.placeholders()) login.placeholders.push_back(each.placeholder);
    if (!token.empty()) link.gateway.login = login.text();
    return link;
}

std::vector<masking::PlaceholderVariable> GatewayLink::placeholders() const {
    std::vector<masking::PlaceholderVariable> variables;
    for (const auto& entry : profile.variables) {
        const auto equals = entry.find('=');
        variables.push_back({entry.substr(0, equals), entry.substr(equals + 1)});
    }
    return variables;
}

std::shared_ptr<const policy::Judge> GatewayLink::judge(std::shared_ptr<const policy::Judge> local) const {
    auto repos = local->repos() ? *local->repos() : policy::RepoJudge();
    repos.checks_credentials = false;
    // A grant's repositories take the place of the workspace's remotes. What the local policy names still binds.
    std::erase_if(repos.scopes, [&](const policy::RepoScope& scope) {
        return grant_names_repos && scope.kind != policy::RepoScope::Kind::lock &&
               std::ranges::count(scope.repos, policy::RepoRule::Kind::named, &policy::RepoRule::kind) == 0;
    });
    return std::make_shared<GatewayJudge>(std::move(local), profile.terminated, std::move(repos));
}

}  // namespace postern::gateway
