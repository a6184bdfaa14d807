#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "gateway/grants/keys.hpp"
#include "policy/repo_rule.hpp"
#include "policy/rule.hpp"

namespace postern::gateway {

// What one job may do through a gateway, and until when.
struct Grant {
    std::string id;
    std::string subject;
    std::chrono::sys_seconds issued;
    std::chrono::sys_seconds expires;
    std::vector<policy::Rule> allow;
    std::vector<policy::RepoRule> repos;     // none: those of the gateway's policy
    std::vector<std::string> code_hosts;     // where else than on the built-in ones: presets such as gitlab@HOST
    std::vector<std::string> secrets;        // names
    std::vector<std::string> listener_pins;  // how its holder recognises the gateway: see Authority::pin()
    std::string key_id;                      // set by signing
};

// A JSON Web Token, signed with EdDSA (RFC 7519, RFC 8037). Throws Error if a gateway would refuse it for its size.
std::string sign_grant(const Grant& grant, const IssuerKey& key);

enum class RefusalCause : std::uint8_t {
    missing,
    malformed,
    unknown_key,
    bad_signature,
    expired,
    not_yet_valid,
    revoked,
    too_many_connections,
};

struct GrantRefusal {
    RefusalCause cause;
    std::string why;  // for the client. Quotes nothing that was not signed.
};

// The claims are parsed only once the signature holds.
std::variant<Grant, GrantRefusal> check_grant(std::string_view token, std::span<const GatewayKey> keys,
                                              std::chrono::system_clock::time_point now);

// For the grant's holder, who has no key to check it with. Throws Error.
Grant read_own_grant(std::string_view token);

}  // namespace postern::gateway
