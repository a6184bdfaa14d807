#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// What a credential looks like, by its name or by its value. Variables, files and logs all ask here.
namespace postern {

// What a variable's or a setting's name says of its value.
enum class NameHint : std::uint8_t {
    identifier,  // CLIENT_ID, commitSha: random, and no secret
    none,
    describes,  // KEY_FILE, tokenUrl: about a credential
    maybe,      // auth, key: as often a switch or a word
    likely,     // API_KEY, DB_PASS
    sure,       // GITHUB_TOKEN, PGPASSWORD
};

NameHint hint_of_name(std::string_view name);

inline bool is_credential_name(std::string_view name) {
    return hint_of_name(name) >= NameHint::likely;
}

// Whether all of `value` is a credential, under a name with that hint. The weaker the hint, the more random it must
// look. A switch or a path never is one.
bool is_credential_value(NameHint hint, std::string_view value);

// NEXT_PUBLIC_KEY, publishableKey and their like.
bool is_public_name(std::string_view name);

// Whether a setting is no secret, though its name may hint at one: a key that is public by design, S3_KEY=a.csv or
// EOS_TOKEN=</s>. Never for a value that starts as a well-known secret does.
bool is_public_setting(std::string_view name, std::string_view value);

// The credentials in any text, as parts of it: tokens with a well-known prefix, private keys, the passwords of URLs
// other than localhost's, and what follows a label, as in "Authorization: …", "password=…" and "--token …".
std::vector<std::string_view> find_credentials(std::string_view text);

// By its name or by its value.
bool looks_like_credential(std::string_view name, std::string_view value);

// Whether `rest`, which follows a URL's login, names this machine.
bool is_localhost(std::string_view rest);

// "Bearer ", "base64:" or their like at the start of `value`, or nothing.
std::string_view leading_scheme(std::string_view value);

// Authorization, X-Api-Key and their like. Real values are put into these, so it is narrower than hint_of_name().
bool is_credential_header(std::string_view name);

// The same for a parameter of a query, such as access_token.
bool is_credential_parameter(std::string_view name);

// The well-known start of a token, such as "ghp_", or nothing.
std::string_view public_prefix(std::string_view value);

}  // namespace postern
