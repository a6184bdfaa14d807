#include <algorithm>
#include <array>

#include "base/credentials/credentials.hpp"
#include "base/text.hpp"

namespace postern {
namespace {

// A word counts if it ends in one of these, as PGPASSWORD does.
constexpr auto sure_endings = std::to_array<std::string_view>(
    {"token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "privatekey", "secretkey",
     "storepass", "keypass", "sshpass", "dbpass", "authorization"});

// Whole names, or their ends, that the words miss.
constexpr auto sure_names = std::to_array<std::string_view>(
    {"rediscli_auth", "docker_auth_config", "composer_auth", "__auth", ":_auth", "authident", "postern_grant"});

constexpr auto likely_words =
    std::to_array<std::string_view>({"key", "pass", "pat", "pwd", "pw", "secrets", "passwords"});

// As a name's last word.
constexpr auto doubtful_words = std::to_array<std::string_view>(
    {"keys", "tokens", "apikeys", "auth", "oauth", "creds", "credential", "credentials", "cookie", "jwt", "salt"});

// As a name's last word, after one of the above.
// clang-format off
constexpr auto describing_words = std::to_array<std::string_view>({
    "file", "files", "path", "dir", "url", "uri", "endpoint", "issuer", "audience", "helper", "command", "cmd",
    "program", "store", "provider", "backend", "source", "name", "env", "var", "header", "prefix", "type", "format",
    "method", "mode", "algorithm", "algorithms", "enabled", "required", "limit", "length", "size", "count", "rounds",
    "ttl", "expiry", "expires", "expiration", "lifetime", "timeout", "at", "in", "ms", "seconds", "minutes", "hours",
    "days", "bindings", "checking", "authentication"});
// clang-format on

constexpr auto identifying_words = std::to_array<std::string_view>(
    {"id", "ids", "uuid", "sha", "hash", "digest", "checksum", "fingerprint", "integrity", "gpgkey"});

// Front-end builds put these variables into the page.
constexpr auto public_starts = std::to_array<std::string_view>({"NEXT_PUBLIC_", "NUXT_PUBLIC_", "EXPO_PUBLIC_"});

bool is_among(std::string_view word, const auto& words) {
    return std::ranges::find(words, word) != words.end();
}

bool ends_in_one_of(std::string_view text, const auto& endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) { return text.ends_with(ending); });
}

bool is_lower_letter(char letter) {
    return letter >= 'a' && letter <= 'z';
}

// The runs of letters in `lower`, which is `name` in lower case. With `at_humps`, authToken is two words.
std::vector<std::string_view> words_of_name(std::string_view name, std::string_view lower, bool at_humps) {
    std::vector<std::string_view> words;
    std::size_t start = 0;
    for (std::size_t at = 0; at <= name.size(); ++at) {
        const bool is_letter = at < name.size() && is_lower_letter(lower[at]);
        const bool is_hump = at_humps && is_letter && at > 0 && is_lower_letter(name[at - 1]) && name[at] != lower[at];
        if (is_letter && !is_hump) continue;
        if (at > start) words.push_back(lower.substr(start, at - start));
        start = is_hump ? at : at + 1;
    }
    return words;
}

NameHint hint_of_words(const std::vector<std::string_view>& words) {
    if (words.empty()) return NameHint::none;
    auto hint = NameHint::none;
    for (const auto word : words) {
        if (ends_in_one_of(word, sure_endings)) hint = NameHint::sure;
        if (is_among(word, likely_words)) hint = std::max(hint, NameHint::likely);
    }
    const bool is_of_no_key = hint == NameHint::none || words.front() == "gpg";
    if (is_of_no_key && is_among(words.back(), identifying_words)) return NameHint::identifier;
    if (hint == NameHint::none) return is_among(words.back(), doubtful_words) ? NameHint::maybe : hint;
    return is_among(words.back(), describing_words) ? NameHint::describes : hint;
}

// A name is one of these, or ends in "-" and one of them. "Key" or "token" alone would also take in fields that
// origins store and show to others, such as Idempotency-Key.
// clang-format off
constexpr auto credential_headers = std::to_array<std::string_view>({
    "authorization", "api-key", "apikey", "api-token", "auth-token", "auth-key", "access-token", "access-key",
    "secret-key", "client-secret", "subscription-key", "subscription-token", "application-key", "security-token",
    "private-token", "job-token", "deploy-token", "vault-token", "consul-token", "nomad-token", "circle-token",
    "figma-token", "postmark-server-token", "functions-key", "rapidapi-key", "jfrog-art-api", "honeycomb-team",
    "api-secret", "x-token", "x-auth"});
// clang-format on

// Many servers read "_" in a name as "-".
char plain_letter(char c) {
    return c == '_' ? '-' : to_lower(c);
}

bool ends_in_word(std::string_view name, std::string_view word) {
    if (name.size() < word.size()) return false;
    const std::size_t start = name.size() - word.size();
    return (start == 0 || plain_letter(name[start - 1]) == '-') &&
           std::ranges::equal(name.substr(start), word, {}, plain_letter);
}

constexpr auto credential_parameters = std::to_array<std::string_view>(
    {"key", "$key", "api_key", "api-key", "apikey", "access_token", "oauth_token", "bearer_token", "private_token",
     "subscription-key", "x-amz-credential", "awsaccesskeyid"});

}  // namespace

NameHint hint_of_name(std::string_view name) {
    const auto lower = lowered(name);
    if (lower == "_auth" || ends_in_one_of(lower, sure_names)) return NameHint::sure;
    // These hold a folder, a setting's name and a variable's name.
    if (name == "PWD" || name.starts_with("GIT_CONFIG_KEY_")) return NameHint::none;
    if (lower == "env_key") return NameHint::describes;
    // In scripts and settings these are mostly a key of the keyboard or of a table, and a pattern.
    if (name == "key") return NameHint::maybe;
    if (name == "pat") return NameHint::describes;
    const auto at_humps = hint_of_words(words_of_name(name, lower, true));
    if (at_humps != NameHint::none || name == lower) return at_humps;
    return hint_of_words(words_of_name(name, lower, false));
}

bool is_public_name(std::string_view name) {
    const auto lower = lowered(name);
    return std::ranges::any_of(public_starts, [&](auto start) { return name.starts_with(start); }) ||
           is_among("publishable", words_of_name(name, lower, true));
}

bool is_credential_header(std::string_view name) {
    if (std::ranges::none_of(credential_headers, [&](std::string_view word) { return ends_in_word(name, word); })) {
        return false;
    }
    // Object stores keep X-Amz-Meta-* and its like with the object.
    constexpr std::string_view stored = "-meta-";
    return std::ranges::search(name, stored, {}, plain_letter).empty();
}

bool is_credential_parameter(std::string_view name) {
    return std::ranges::count(credential_parameters, lowered(name)) > 0;
}

}  // namespace postern
