#include "gateway/server/configuration.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "policy/judges.hpp"
#include "policy/layers/code_host_entries.hpp"
#include "policy/site.hpp"

namespace postern::gateway {

LoadedConfiguration load_configuration(const ServeOptions& options, const Configuration* earlier,
                                       const std::stop_token& stop) {
    auto loaded = std::make_shared<Configuration>();
    loaded->policy = policy::load_policy(*options.policy);
    const auto& policy = loaded->policy;
    loaded->judge = policy::make_judge(policy);
    loaded->built_in_code_hosts = policy::built_in_code_hosts();
    for (const auto& entry : policy.revoked) loaded->revoked.insert(entry.value);

    loaded->needs_grants = options.keys.has_value();
    if (options.keys) {
        loaded->keys = read_gateway_keys(*options.keys);
    } else if (policy.secrets.empty()) {
        loaded->keys = earlier ? earlier->keys : std::vector{KeyPair::generate(0).gateway};
    } else {
        throw Error(
            fmt::format("anyone on this machine could use the secret {} ({}): give the gateway --keys DIR (from "
                        "`postern keygen`), so that it asks for a grant",
                        policy.secrets.front().name, policy.secrets.front().source));
    }
    for (const auto& secret : policy.secrets) {
        if (!secret.token_url) continue;
        throw Error(
            fmt::format("{}: a gateway cannot use `oauth:`, as its other replicas would not know the tokens. Get "
                        "them for {} with `from: {{command: [...]}}` and `refresh:`",
                        secret.source, secret.name));
    }
    if (options.tls_certificate)
        loaded->given_certificate = certs::CertificateChain::read(*options.tls_certificate, *options.tls_key);

    secrets::SourcePlaces places(policy::Site::here().writable_places(policy));
    places.has_workspace = false;
    auto secrets =
        std::make_unique<secrets::Secrets>(policy.secrets, places, earlier ? earlier->keyring.get() : nullptr,
                                           std::span<const secrets::KnownValue>(), stop);
    secrets->start_refreshing();
    loaded->keyring = secrets->keyring();
    return {std::move(loaded), std::move(secrets)};
}

}  // namespace postern::gateway
