#include "base/credentials/credentials.hpp"

#include <algorithm>
#include <array>

#include "base/credentials/url_login.hpp"
#include "base/text.hpp"

namespace postern {
namespace {

constexpr auto credential_words = std::to_array<std::string_view>({"key", "pass", "pat", "secrets", "passwords"});

// These count at the end of a longer word too, as in PGPASSWORD.
constexpr auto credential_endings = std::to_array<std::string_view>(
    {"token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "privatekey", "secretkey"});

// Whole names, or their ends, that the words above miss.
constexpr auto credential_names =
    std::to_array<std::string_view>({"mysql_pwd", "sshpass", "rediscli_auth", "docker_auth_config", "composer_auth",
                                     "__auth", ":_auth", "postern_grant"});

// As a name's last word. They also name paths and switches, so the value has a say.
constexpr auto doubtful_words =
    std::to_array<std::string_view>({"keys", "tokens", "auth", "creds", "credential", "credentials"});
constexpr std::size_t shortest_doubtful_value = 8;

bool is_lower_letter(char letter) {
    return letter >= 'a' && letter <= 'z';
}

bool is_ascii_letter(char letter) {
    return is_lower_letter(to_lower(letter));
}

// Runs of letters, in lower case. With `at_humps`, authToken is two words.
std::vector<std::string> words_of_name(std::string_view name, bool at_humps) {
    std::vector<std::string> words;
    char previous = '_';
    for (const char letter : name) {
        const bool hump = at_humps && is_lower_letter(previous) && !is_lower_letter(letter);
        if (is_ascii_letter(letter)) {
            if (!is_ascii_letter(previous) || hump) words.emplace_back();
            words.back() += to_lower(letter);
        }
        previous = letter;
    }
    return words;
}

bool is_credential_word(std::string_view word) {
    return std::ranges::find(credential_words, word) != credential_words.end() ||
           std::ranges::any_of(credential_endings, [&](auto ending) { return word.ends_with(ending); });
}

// As in jdbc:postgresql://db/app?password=word and Host=db;Password=word.
bool has_password_parameter(std::string_view value) {
    constexpr std::string_view parameter = "password=";
    const auto text = lowered(value);
    for (auto at = text.find(parameter, 1); at != std::string::npos; at = text.find(parameter, at + 1))
        if (std::string_view("?&; ").find(text[at - 1]) != std::string::npos && at + parameter.size() < text.size())
            return true;
    return false;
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

// Of two that start alike, the longer comes first.
// clang-format off
constexpr auto known_prefixes = std::to_array<std::string_view>({
    "github_pat_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "glpat-", "gldt-", "glrt-", "glcbt-",
    "sk-ant-api03-", "sk-ant-oat01-", "sk-ant-ort01-", "sk-ant-admin01-", "sk-ant-",
    "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-v1-", "sk-", "gsk_", "xai-", "pplx-", "nvapi-", "r8_", "hf_",
    "sk_live_", "sk_test_", "rk_live_", "rk_test_", "pk_live_", "pk_test_", "whsec_",
    "xoxb-", "xoxp-", "xoxa-", "xoxr-", "xapp-", "npm_", "pypi-", "dckr_pat_", "rubygems_",
    "AKIA", "ASIA", "AIza", "ya29.", "dop_v1_", "dapi", "hvs.", "SG.", "shpat_", "lin_api_", "ntn_", "figd_",
    "sntrys_", "sntryu_", "sbp_", "tskey-", "eyJ", "Bearer ", "Basic "});
// clang-format on

}  // namespace

bool looks_like_credential(std::string_view name, std::string_view value) {
    if (!find_url_logins(value).empty() || has_password_parameter(value)) return true;
    if (name.starts_with("GIT_CONFIG_KEY_")) return false;  // holds a setting's name, and git fails without it
    const auto words = words_of_name(name, true);
    if (!words.empty() && std::ranges::find(doubtful_words, words.back()) != doubtful_words.end() &&
        value.size() >= shortest_doubtful_value && !value.starts_with('/'))
        return true;
    const auto lower = lowered(name);
    return std::ranges::any_of(credential_names, [&](auto known) { return lower.ends_with(known); }) ||
           std::ranges::any_of(words, is_credential_word) ||
           std::ranges::any_of(words_of_name(name, false), is_credential_word);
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

std::string_view public_prefix(std::string_view value) {
    const auto* const prefix =
        std::ranges::find_if(known_prefixes, [&](auto known) { return value.starts_with(known); });
    return prefix == known_prefixes.end() ? std::string_view() : *prefix;
}

}  // namespace postern
