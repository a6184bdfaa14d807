#include "proxy/masking/request/credentials.hpp"

#include <algorithm>
#include <array>

#include "base/base64.hpp"
#include "base/text.hpp"
#include "proxy/masking/encoding.hpp"

namespace postern::masking {
namespace {

// A name is one of these, or ends in "-" and one of them. "Key" or "token" alone would also take in fields that
// origins store and show to others, such as Idempotency-Key.
// clang-format off
constexpr auto credential_names = std::to_array<std::string_view>({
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

}  // namespace

bool is_credential_header(std::string_view name) {
    if (std::ranges::none_of(credential_names, [&](std::string_view word) { return ends_in_word(name, word); })) {
        return false;
    }
    // Object stores keep X-Amz-Meta-* and its like with the object.
    constexpr std::string_view stored = "-meta-";
    return std::ranges::search(name, stored, {}, plain_letter).empty();
}

bool allows_place(const policy::SecretSpec& spec, policy::SecretPlace::Kind kind, std::string_view name) {
    if (spec.places.empty()) return kind == policy::SecretPlace::Kind::header && is_credential_header(name);
    return std::ranges::any_of(spec.places, [&](const policy::SecretPlace& place) {
        if (place.kind != kind) return false;
        return kind == policy::SecretPlace::Kind::header ? equals_ignoring_case(place.name, name) : place.name == name;
    });
}

std::optional<std::string> basic_login(std::string_view value) {
    constexpr std::string_view scheme = "Basic ";
    if (!equals_ignoring_case(value.substr(0, scheme.size()), scheme)) return std::nullopt;
    return base64_decode(trimmed(value.substr(scheme.size())));
}

std::string_view path_of_target(std::string_view target) {
    return target.substr(0, target.find('?'));
}

std::vector<QueryParameter> query_parameters(std::string_view target) {
    std::vector<QueryParameter> parameters;
    const std::size_t mark = target.find('?');
    if (mark == std::string_view::npos) return parameters;
    for (const std::string_view parameter : split_list(target.substr(mark + 1), '&')) {
        const std::string_view name = parameter.substr(0, parameter.find('='));
        parameters.push_back({name, parameter.substr(std::min(name.size() + 1, parameter.size()))});
    }
    return parameters;
}

}  // namespace postern::masking
