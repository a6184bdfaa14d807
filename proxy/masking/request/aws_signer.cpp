#include "proxy/masking/request/aws_signer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "proxy/masking/request/credentials.hpp"

namespace postern::masking {
namespace {

constexpr std::string_view payload_hash_field = "x-amz-content-sha256";

// Where a request that is not signed in the usual way names its key.
std::string_view other_mention_of_key(const http::RequestHead& head) {
    for (const auto& [name, value] : query_parameters(head.target)) {
        if (name == "X-Amz-Credential" || name == "AWSAccessKeyId") return value;
    }
    const std::string_view authorization = head.fields.find("authorization").value_or("");
    return authorization.starts_with("AWS") ? authorization : std::string_view();
}

}  // namespace

std::optional<std::string> aws_key_id(std::string_view authorization) {
    const auto claim = SigV4Claim::parse(authorization);
    return claim ? std::optional(claim->key_id) : std::nullopt;
}

std::optional<AwsSigner> AwsSigner::for_request(const http::RequestHead& head, UsableSecrets secrets) {
    for (const UsableSecret* const& key_id : secrets) {
        if (key_id->secret->role != SecretRole::aws_key_id) continue;
        auto claim = SigV4Claim::parse(head.fields.find("authorization").value_or(""));
        const bool has_real_id = claim && claim->key_id == key_id->value();  // which the client may know from elsewhere
        if (!has_real_id && !find_placeholder(claim ? claim->key_id : other_mention_of_key(head), {&key_id, 1}))
            continue;
        const auto secret_key = std::ranges::find_if(secrets, [&](const UsableSecret* usable) {
            return usable->secret->role == SecretRole::aws_secret_key && usable->spec().name == key_id->spec().name &&
                   usable->secret->group == key_id->secret->group;
        });
        if (secret_key != secrets.end()) return AwsSigner(*key_id, **secret_key, std::move(claim));
    }
    return std::nullopt;
}

std::optional<std::string> AwsSigner::obstacle(const http::RequestHead& head) const {
    if (!claim_) return "it is a presigned URL, or of a version before 4";
    if (claim_->algorithm != "AWS4-HMAC-SHA256") return "its algorithm is not AWS4-HMAC-SHA256";
    if (split_list(claim_->scope, '/').size() != 4) return "its credential scope is malformed";
    if (!head.fields.find("x-amz-date")) return "it has no X-Amz-Date";
    const std::string_view payload = head.fields.find(payload_hash_field).value_or("");
    if (payload.starts_with("STREAMING-") && payload != "STREAMING-UNSIGNED-PAYLOAD-TRAILER") {
        return "each chunk of its body has a signature of its own";
    }
    if (needs_body(head) && head.content_length > limits::signed_body_bytes) {
        return fmt::format("its body is over {} bytes and it has no X-Amz-Content-Sha256", limits::signed_body_bytes);
    }
    return std::nullopt;
}

std::optional<policy::Verdict> AwsSigner::refusal(const http::RequestHead& head) const {
    const auto why = obstacle(head);
    if (!why) return std::nullopt;
    return policy::Verdict{
        .source = key_id_->spec().source,
        .why = fmt::format("it cannot be signed again with {}: {}", key_id_->spec().name, *why),
        .fix = "sign with SigV4 in the Authorization header, over the body's SHA-256 or UNSIGNED-PAYLOAD"};
}

std::string_view AwsSigner::service() const {
    return split_list(claim_->scope, '/').at(2);
}

bool AwsSigner::needs_body(const http::RequestHead& head) {
    return head.has_body && head.content_length != 0 && !head.fields.find(payload_hash_field);
}

void AwsSigner::sign(http::RequestHead& head, std::string_view body_hash, UsedSecrets& used) const {
    SigV4Claim claim = *claim_;
    claim.key_id = key_id_->value();
    const auto declared = head.fields.find(payload_hash_field);
    const std::string payload_hash(declared.value_or(body_hash));
    const std::string authorization = sigv4_authorization(head, claim, payload_hash, secret_key_->value());
    head.fields.remove("authorization");
    head.fields.add("Authorization", authorization);
    used.add(*secret_key_);
}

}  // namespace postern::masking
