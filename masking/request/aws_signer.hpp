#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "masking/request/head_swap.hpp"
#include "masking/request/sigv4.hpp"
#include "policy/verdict.hpp"

namespace postern {

// The key id in an Authorization field of AWS's kind.
std::optional<std::string> aws_key_id(std::string_view authorization);

// Signs again a request that the client signed with placeholders.
class AwsSigner {
public:
    // No result if the request does not use the key id of one of `secrets`.
    static std::optional<AwsSigner> for_request(const RequestHead& head, HeldSecrets secrets);

    // If it is signed in a way that cannot be repeated.
    std::optional<Verdict> refusal(const RequestHead& head) const;

    // The client did not say what its body hashes to.
    static bool needs_body(const RequestHead& head);

    // After every other change to the request.
    void sign(RequestHead& head, std::string_view body, UsedSecrets& used) const;

private:
    AwsSigner(const HeldSecret& key_id, const HeldSecret& secret_key, std::optional<SigV4Claim> claim)
        : key_id_(&key_id), secret_key_(&secret_key), claim_(std::move(claim)) {}

    std::optional<std::string> obstacle(const RequestHead& head) const;

    const HeldSecret* key_id_;
    const HeldSecret* secret_key_;
    std::optional<SigV4Claim> claim_;
};

}  // namespace postern
