#include "proxy/masking/request/exclusive.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/credentials/credentials.hpp"
#include "base/text.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "proxy/masking/request/agent_identity.hpp"
#include "proxy/masking/request/aws_signer.hpp"
#include "proxy/masking/request/credentials.hpp"

namespace postern::masking {
namespace {

// What may stand beside a placeholder: a scheme or a label, and nothing long enough to be a second token.
bool is_only_wording(std::string_view text) {
    constexpr std::size_t longest_wording = 24;
    return text.size() <= longest_wording &&
           std::ranges::none_of(text, [](char c) { return c == ',' || (c >= '0' && c <= '9'); });
}

// Either half may be the key. The other is a user's name, unless it looks like a key itself.
bool is_own_login(std::string_view login, UsableSecrets own) {
    const auto found = find_placeholder(login, own);
    if (!found) return false;
    const std::string_view before = login.substr(0, found->at);
    const std::string_view after = login.substr(found->at + found->length);
    if (before.empty()) return is_only_wording(after) || find_placeholder(after, own);
    constexpr std::size_t longest_user_name = 25;
    const bool is_name = public_prefix(before).empty() &&
                         (before.size() <= longest_user_name || before.find('@') != std::string_view::npos);
    return before.ends_with(':') && after.empty() && (is_name || find_placeholder(before, own));
}

bool is_own_value(std::string_view value, UsableSecrets own) {
    // Some clients send the field although they have no key.
    if (value.empty() || equals_ignoring_case(value, "Bearer") || equals_ignoring_case(value, "token")) return true;
    if (identity_asserted(value, own)) return true;
    const auto key_id = aws_key_id(value);
    if (key_id) value = *key_id;
    if (const auto login = basic_login(value); login && is_own_login(*login, own)) return true;
    const auto found = find_placeholder(value, own);
    return found && is_only_wording(value.substr(0, found->at)) &&
           is_only_wording(value.substr(found->at + found->length));
}

// Browsers cannot set a WebSocket's headers, so some APIs take a key as a subprotocol: "openai-insecure-api-key.KEY".
bool has_own_subprotocols(std::string_view list, UsableSecrets own) {
    return std::ranges::all_of(split_list(list), [&](std::string_view protocol) {
        const std::size_t dot = protocol.find('.');
        if (dot == std::string_view::npos || !is_credential_header(protocol.substr(0, dot))) return true;
        return is_own_value(protocol.substr(dot + 1), own);
    });
}

// Where the request has one, in words.
std::optional<std::string> foreign_credential(const http::RequestHead& head,
                                              std::span<const policy::SecretSpec* const> specs,
                                              const Placeholders& placeholders) {
    std::vector<const UsableSecret*> own;
    for (const UsableSecret& usable : placeholders.secrets()) own.push_back(&usable);
    const auto is_place = [&](policy::SecretPlace::Kind kind, std::string_view name) {
        return std::ranges::any_of(specs,
                                   [&](const policy::SecretSpec* spec) { return allows_place(*spec, kind, name); });
    };
    for (const http::Field field : head.fields) {
        const bool is_credential =
            is_credential_header(field.name) || is_place(policy::SecretPlace::Kind::header, field.name);
        const bool is_own = equals_ignoring_case(field.name, "sec-websocket-protocol")
                                ? has_own_subprotocols(field.value, own)
                                : !is_credential || is_own_value(field.value, own);
        if (!is_own) return fmt::format("header {}", printable(field.name));
    }
    for (const QueryParameter& parameter : query_parameters(head.target)) {
        const std::string name = form_decoded(parameter.name);
        if (!is_credential_parameter(name) && !is_place(policy::SecretPlace::Kind::query, name)) continue;
        if (!is_own_value(form_decoded(parameter.value), own))
            return fmt::format("query parameter {}", printable(name));
    }
    return std::nullopt;
}

}  // namespace

std::optional<policy::Verdict> refuse_foreign_credential(const http::RequestHead& head, UsableSecrets bound,
                                                         std::span<const policy::SecretSpec* const> withheld,
                                                         const Placeholders& placeholders) {
    const bool is_usable =
        std::ranges::any_of(bound, [](const UsableSecret* usable) { return usable->spec().exclusive; });
    if (!is_usable && std::ranges::none_of(withheld, &policy::SecretSpec::exclusive)) return std::nullopt;
    std::vector<const policy::SecretSpec*> specs;
    for (const UsableSecret* usable : bound) specs.push_back(&usable->spec());
    specs.insert(specs.end(), withheld.begin(), withheld.end());
    const auto place = foreign_credential(head, specs, placeholders);
    if (!place) return std::nullopt;

    const policy::SecretSpec& spec = **std::ranges::find_if(specs, &policy::SecretSpec::exclusive);
    return policy::Verdict{
        .reason = policy::Reason::foreign_credential,
        .source = spec.source,
        .why = fmt::format("its {} holds a credential other than the placeholder of {}, which is exclusive there",
                           *place, spec.name),
        .fix = is_usable ? fmt::format("send the placeholder of {}, or bind that other key to the host with --secret",
                                       spec.name)
                         : fmt::format("postern grant --secret {}, and send its placeholder", spec.name)};
}

std::optional<std::string> find_foreign_credential(const http::RequestHead& head, const Vault& vault) {
    return foreign_credential(head, {}, *vault.placeholders());
}

}  // namespace postern::masking
