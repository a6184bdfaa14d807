#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "certs/certificate_chain.hpp"
#include "gateway/grants/grant.hpp"
#include "gateway/server/serve_options.hpp"
#include "policy/judge.hpp"
#include "secrets/secrets.hpp"

namespace postern::gateway {

// All that SIGHUP reads again. The loops share one, and it never changes.
struct Configuration {
    policy::Policy policy;
    std::shared_ptr<const policy::Judge> judge;
    policy::CodeHosts built_in_code_hosts;  // for grants that name repositories
    std::shared_ptr<const masking::Keyring> keyring;
    std::set<std::string> revoked;
    bool needs_grants = true;
    std::vector<GatewayKey> keys;  // oldest first. Without --keys, one that lives only in memory.
    std::optional<certs::CertificateChain> given_certificate;  // from --tls-cert

    bool revokes(const Grant& grant) const { return revoked.contains(grant.id) || revoked.contains(grant.subject); }
};

struct LoadedConfiguration {
    std::shared_ptr<const Configuration> shared;
    std::unique_ptr<secrets::Secrets> secrets;  // keeps the keyring fresh
};

// Throws Error, having changed nothing. `earlier` is null at the start.
LoadedConfiguration load_configuration(const ServeOptions& options, const Configuration* earlier,
                                       const std::stop_token& stop = {});

}  // namespace postern::gateway
