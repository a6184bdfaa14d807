#pragma once

#include <cstdint>
#include <vector>

#include "policy/verdict.hpp"

// Whose TLS is terminated. The proxy, `explain`, the authority's scope and a gateway's profile all ask here.
namespace postern::policy {

struct HostPattern;
struct Policy;
struct RepoJudge;
struct Rule;

// Whether the requests on an allowed connection must be read. `has_secret`: a secret is bound to its destination.
inline bool must_be_read(const Verdict& connection, bool has_secret) {
    return connection.per_request || has_secret;
}

bool terminates_tls(const Verdict& connection, bool has_secret, std::uint16_t port);

// Those of the hosts in a grant's `allow` whose TLS a gateway with this policy may terminate. `repos` is the
// grant's.
std::vector<HostPattern> terminated_for(const Policy& policy, const std::vector<Rule>& allow,
                                        const RepoJudge* repos = nullptr);

}  // namespace postern::policy
