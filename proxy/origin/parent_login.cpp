#include "proxy/origin/parent_login.hpp"

#include "base/base64.hpp"
#include "base/limits.hpp"
#include "policy/secret_spec.hpp"
#include "proxy/masking/vault/keyring.hpp"

namespace postern::proxy {

ParentLogin::ParentLogin(const Routing& routing) {
    for (const auto* parent : routing.proxies()) {
        if (!parent->login.empty() && !parent->socks) logins_.insert(base64_encode(parent->login));
    }
}

std::unique_ptr<http::BodyFilter> ParentLogin::mask_reply(const policy::Destination& destination,
                                                          const http::RequestHead& request, http::ResponseHead& reply) {
    // RFC 9110, 7.6.2: with Max-Forwards, a proxy answers TRACE and OPTIONS itself.
    if (logins_.empty() || (reply.status < 300 && request.method != "TRACE" && request.method != "OPTIONS"))
        return nullptr;
    if (!vault_) {
        const auto spec = std::make_shared<policy::SecretSpec>(policy::SecretSpec{
            .name = "HTTP_PROXY", .hosts = {policy::HostPattern::parse("*", policy::Purpose::deny)}});
        std::vector<masking::Secret> secrets;
        for (const auto& login : logins_) {
            // A login of under four characters is too short to mask alone.
            std::string value = login.size() < limits::shortest_secret ? "Basic " + login : login;
            secrets.push_back({.spec = spec,
                               .label = spec->name + std::to_string(secrets.size()),
                               .value = masking::SecretText(std::move(value))});
        }
        vault_.emplace(std::make_shared<const masking::Keyring>(secrets));
    }
    return masking::ExchangeMask(*vault_, destination, masking::Transport::cleartext).mask_reply(reply);
}

}  // namespace postern::proxy
