#include "proxy/origin/parent_login.hpp"

#include "base/base64.hpp"
#include "base/limits.hpp"
#include "masking/keyring.hpp"
#include "policy/secret_spec.hpp"

namespace postern {

ParentLogin::ParentLogin(const Routing& routing) {
    if (routing.for_http && !routing.parent_is_gateway) login_ = base64_encode(routing.for_http->login);
}

std::unique_ptr<BodyFilter> ParentLogin::mask_reply(const Destination& destination, const RequestHead& request,
                                                    ResponseHead& reply) {
    // RFC 9110, 7.6.2: with Max-Forwards, a proxy answers TRACE and OPTIONS itself.
    if (login_.empty() || (reply.status < 300 && request.method != "TRACE" && request.method != "OPTIONS"))
        return nullptr;
    if (!vault_) {
        const auto spec = std::make_shared<SecretSpec>(
            SecretSpec{.name = "HTTP_PROXY", .hosts = {HostPattern::parse("*", Purpose::deny)}});
        // A login of under four characters is too short to mask alone.
        std::string value = login_.size() < limits::shortest_secret ? "Basic " + login_ : login_;
        const std::vector<Secret> secrets{{.spec = spec, .label = spec->name, .value = SecretText(std::move(value))}};
        vault_.emplace(std::make_shared<const Keyring>(secrets));
    }
    return ExchangeMask(*vault_, destination, Transport::cleartext).mask_reply(reply);
}

}  // namespace postern
