#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/verdict.hpp"
#include "proxy/masking/request/head_swap.hpp"
#include "proxy/masking/request/sigv4.hpp"

namespace postern::masking {

// The key id in an Authorization field of AWS's kind.
std::optional<std::string> aws_key_id(std::string_view authorization);

// Signs again a request that the client signed with placeholders.
class AwsSigner {
public:
    // No result if the request does not use the key id of one of `secrets`.
    static std::optional<AwsSigner> for_request(const http::RequestHead& head, UsableSecrets secrets);

    // If it is signed in a way that cannot be repeated.
    std::optional<policy::Verdict> refusal(const http::RequestHead& head) const;

    // Of a request that has no refusal().
    std::string_view service() const;
    const std::shared_ptr<const policy::SecretSpec>& spec() const { return key_id_->secret->spec; }

    // The client did not say what its body hashes to.
    static bool needs_body(const http::RequestHead& head);

    // After every other change to the request. `body_hash` is in hex, and counts unless the client declared one.
    void sign(http::RequestHead& head, std::string_view body_hash, UsedSecrets& used) const;

private:
    AwsSigner(const UsableSecret& key_id, const UsableSecret& secret_key, std::optional<SigV4Claim> claim)
        : key_id_(&key_id), secret_key_(&secret_key), claim_(std::move(claim)) {}

    std::optional<std::string> obstacle(const http::RequestHead& head) const;

    const UsableSecret* key_id_;
    const UsableSecret* secret_key_;
    std::optional<SigV4Claim> claim_;
};

}  // namespace postern::masking
