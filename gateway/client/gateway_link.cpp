#include "gateway/client/gateway_link.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "gateway/client/profile_request.hpp"
#include "gateway/grants/grant.hpp"
#include "gateway/grants/login.hpp"

namespace postern::gateway {
namespace {

class GatewayJudge final : public policy::Judge {
public:
    GatewayJudge(std::shared_ptr<const policy::Judge> local, std::vector<policy::HostPattern> terminated)
        : local_(std::move(local)), terminated_(std::move(terminated)) {}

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

private:
    std::shared_ptr<const policy::Judge> local_;
    std::vector<policy::HostPattern> terminated_;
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

std::vector<std::string> pins_in(std::string_view token) try {
    return token.empty() ? std::vector<std::string>() : read_own_grant(token).listener_pins;
} catch (const Error& error) {
    throw Error(fmt::format("POSTERN_GRANT: {}; set it to what `postern grant` prints", error.what()));
}

}  // namespace

GatewayLink GatewayLink::open(const std::string& url) {
    GatewayLink link{gateway_at(url)};
    const char* variable = std::getenv("POSTERN_GRANT");
    const auto token = trimmed(variable ? variable : "");
    const auto pins = pins_in(token);
    GatewayLogin login{std::string(token)};
    if (!token.empty()) link.gateway.login = login.text();
    try {
        link.profile = request_profile(link.gateway, pins);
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
    return std::make_shared<GatewayJudge>(std::move(local), profile.terminated);
}

}  // namespace postern::gateway
