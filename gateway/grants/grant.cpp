#include "gateway/grants/grant.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/json_writer.hpp"
#include "base/limits.hpp"
#include "base/utc_time.hpp"
#include "gateway/grants/ed25519.hpp"
#include "gateway/grants/encoding.hpp"
#include "policy/layers/code_host_entries.hpp"

namespace postern::gateway {
namespace {

constexpr int grant_format_version = 1;
// A gateway that would pass over `repos`, and so let the holder write anywhere, refuses this version.
constexpr int version_with_repos = 2;
constexpr std::string_view grant_algorithm = "EdDSA";
constexpr std::string_view grant_audience = "postern";

struct TokenParts {
    std::string_view signed_text;
    std::string key_id;
    std::string claims;
    std::string signature;
};

TokenParts split_token(std::string_view token) {
    if (token.size() > limits::grant_bytes) throw Error("is too long");
    if (std::ranges::count(token, '.') != 2) throw Error("is not three parts joined by dots");
    const auto first_dot = token.find('.');
    const auto last_dot = token.rfind('.');
    const auto header_json = from_base64url(token.substr(0, first_dot));
    auto claims = from_base64url(token.substr(first_dot + 1, last_dot - first_dot - 1));
    auto signature = from_base64url(token.substr(last_dot + 1));
    if (!header_json || !claims || !signature) throw Error("is cut short or not in base64url");

    const JsonMembers header(*header_json);
    // The header never chooses the algorithm (RFC 8725, 3.1), and no extension is understood (RFC 7515, 4.1.11).
    if (header.text("alg") != grant_algorithm || header.has("crit")) throw Error("is not signed with plain EdDSA");
    if (signature->size() != ed25519::signature_size) throw Error("has a signature of the wrong length");
    return {token.substr(0, last_dot), header.text("kid"), std::move(*claims), std::move(*signature)};
}

std::chrono::sys_seconds time_claim(const JsonMembers& claims, std::string_view key) {
    constexpr std::int64_t year_2200 = 7'258'118'400;  // clocks count nanoseconds, and overflow not long after
    const auto seconds = claims.number(key);
    if (seconds < 0 || seconds > year_2200) throw Error(fmt::format("has no time in seconds under '{}'", key));
    return std::chrono::sys_seconds(std::chrono::seconds(seconds));
}

policy::Rule granted_rule(const std::string& text) {
    try {
        return policy::Rule::parse(text, policy::Purpose::allow, {policy::Source::Kind::gateway, "grant"});
    } catch (const Error& error) {
        throw Error(fmt::format("has a bad rule: {}", error.what()));
    }
}

void read_repos(const JsonMembers& claims, Grant& grant) {
    const auto repos = claims.texts("repos");
    grant.code_hosts = claims.texts("code_hosts");
    try {
        for (const auto& text : repos)
            grant.repos.push_back(policy::RepoRule::parse(text, {policy::Source::Kind::gateway, "grant"}));
        policy::code_hosts_of(grant.code_hosts);
    } catch (const Error& error) {
        throw Error(fmt::format("has a bad rule: {}", error.what()));
    }
}

Grant grant_from(const TokenParts& parts) {
    const JsonMembers claims(parts.claims);
    if (!claims.has("repos") || claims.number("postern") != version_with_repos)
        claims.require_version("postern", grant_format_version);
    if (std::ranges::count(claims.texts("aud"), grant_audience) == 0) throw Error("lacks the audience 'postern'");
    Grant grant{.id = claims.text("jti"),
                .subject = claims.text("sub"),
                .issued = time_claim(claims, claims.has("nbf") ? "nbf" : "iat"),
                .expires = time_claim(claims, "exp"),
                .secrets = claims.texts("secrets"),
                .key_id = parts.key_id};
    if (grant.id.empty() || grant.subject.empty() || grant.subject.size() > limits::grant_subject_bytes) {
        throw Error(fmt::format("needs an id, and a subject of 1 to {} bytes", limits::grant_subject_bytes));
    }
    for (const auto& text : claims.texts("allow")) grant.allow.push_back(granted_rule(text));
    read_repos(claims, grant);
    for (const auto& pin : claims.texts("pins")) grant.listener_pins.push_back(from_base64url(pin).value_or(""));
    return grant;
}

std::string claims_json(const Grant& grant) {
    std::vector<std::string> rules;
    std::ranges::transform(grant.allow, std::back_inserter(rules), &policy::Rule::text);
    std::vector<std::string> repos;
    std::ranges::transform(grant.repos, std::back_inserter(repos), &policy::RepoRule::text);
    std::vector<std::string> pins;
    std::ranges::transform(grant.listener_pins, std::back_inserter(pins), base64url_encode);
    std::string json;
    JsonObject claims(json);
    claims.number("postern", repos.empty() ? grant_format_version : version_with_repos).text("aud", grant_audience);
    claims.text("jti", grant.id).text("sub", grant.subject);
    claims.number("iat", grant.issued.time_since_epoch().count());
    claims.number("exp", grant.expires.time_since_epoch().count());
    if (!repos.empty()) claims.texts("repos", repos).texts("code_hosts", grant.code_hosts);
    claims.texts("allow", rules).texts("secrets", grant.secrets).texts("pins", pins).close();
    return json;
}

}  // namespace

std::string sign_grant(const Grant& grant, const IssuerKey& key) {
    std::string header;
    JsonObject(header).text("alg", grant_algorithm).text("typ", "JWT").text("kid", key.id).close();
    auto token = base64url_encode(header) + '.' + base64url_encode(claims_json(grant));
    token += '.' + base64url_encode(ed25519::sign(key.private_key, token));
    if (token.size() > limits::grant_bytes) {
        throw Error(fmt::format("the grant would take {} bytes, and {} is the most; use wildcards for fewer rules",
                                token.size(), limits::grant_bytes));
    }
    return token;
}

std::variant<Grant, GrantRefusal> check_grant(std::string_view token, std::span<const GatewayKey> keys,
                                              std::chrono::system_clock::time_point now) try {
    if (token.empty()) {
        return GrantRefusal{RefusalCause::missing, "send a grant from `postern grant` as the proxy password"};
    }
    const auto parts = split_token(token);
    const auto key = std::ranges::find(keys, parts.key_id, &GatewayKey::id);
    if (key == keys.end()) {
        return GrantRefusal{RefusalCause::unknown_key,
                            "the grant was signed with a key that this gateway does not have"};
    }
    if (!ed25519::verify(key->public_key, parts.signed_text, parts.signature)) {
        return GrantRefusal{RefusalCause::bad_signature, "the grant's signature does not match its content"};
    }
    auto grant = grant_from(parts);
    if (now >= grant.expires)
        return GrantRefusal{RefusalCause::expired, "the grant expired at " + time_text(grant.expires)};
    if (now + limits::grant_clock_skew < grant.issued) {
        return GrantRefusal{RefusalCause::not_yet_valid,
                            "the grant is not valid before " + time_text(grant.issued) + "; check the clocks"};
    }
    return grant;
} catch (const Error& error) {
    return GrantRefusal{RefusalCause::malformed, fmt::format("the grant {}", error.what())};
}

Grant read_own_grant(std::string_view token) try { return grant_from(split_token(token)); } catch (const Error& error) {
    throw Error(fmt::format("the grant {}", error.what()));
}

}  // namespace postern::gateway
