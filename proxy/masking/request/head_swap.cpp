#include "proxy/masking/request/head_swap.hpp"

#include <algorithm>
#include <iterator>

#include "base/base64.hpp"
#include "base/credentials/credentials.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "proxy/masking/request/credentials.hpp"

namespace postern::masking {
namespace {

using Place = policy::SecretPlace::Kind;

std::vector<const UsableSecret*> allowed_in(UsableSecrets secrets, Place place, std::string_view name = {}) {
    // The default is the same for all, and the test for it is the costly one.
    const bool is_default = place == Place::header && is_credential_header(name);
    std::vector<const UsableSecret*> allowed;
    std::ranges::copy_if(secrets, std::back_inserter(allowed), [&](const UsableSecret* usable) {
        if (!usable->secret->goes_to_hosts()) return false;
        return usable->spec().places.empty() ? is_default : allows_place(usable->spec(), place, name);
    });
    return allowed;
}

// No result if there is no placeholder. `encode` gives a real value as this place needs it.
template <typename Find, typename Encode>
std::optional<std::string> swapped(std::string_view text, UsableSecrets secrets, UsedSecrets& used, Find find,
                                   Encode encode) {
    if (secrets.empty()) return std::nullopt;
    auto found = find(text, secrets);
    if (!found) return std::nullopt;
    std::string result;
    result.reserve(text.size());
    for (; found; found = find(text, secrets)) {
        result += text.substr(0, found->at);
        result += encode(found->secret->value());
        used.add(*found->secret);
        text.remove_prefix(found->at + found->length);
    }
    result += text;
    return result;
}

std::optional<std::string> swapped_field(std::string_view value, UsableSecrets secrets, UsedSecrets& used) {
    const auto as_it_is = [](std::string_view real) { return real; };
    if (const auto login = secrets.empty() ? std::nullopt : basic_login(value)) {
        if (auto real = swapped(*login, secrets, used, find_placeholder, as_it_is)) {
            return base64_encode(SecretText(*std::move(real)).reveal()).insert(0, "Basic ");
        }
    }
    return swapped(value, secrets, used, find_placeholder, as_it_is);
}

void swap_in_target(std::string& target, UsableSecrets secrets, UsedSecrets& used) {
    std::string result;
    std::size_t done = 0;
    const auto swap_part = [&](std::string_view part, UsableSecrets allowed, auto encode) {
        const auto real = swapped(part, allowed, used, find_escaped_placeholder, encode);
        if (!real) return;
        const std::size_t at = part.data() - target.data();
        result.append(target, done, at - done).append(*real);
        done = at + part.size();
    };
    swap_part(path_of_target(target), allowed_in(secrets, Place::path), path_encoded);
    for (const QueryParameter& parameter : query_parameters(target)) {
        swap_part(parameter.value, allowed_in(secrets, Place::query, form_decoded(parameter.name)), percent_encoded);
    }
    if (done > 0) target = result.append(target, done);
}

// The last word of "Bearer TOKEN" or "user:TOKEN".
std::optional<FoundPlaceholder> find_issued_elsewhere(std::string_view text, UsableSecrets secrets) {
    const std::size_t at = text.find_last_of(" :") + 1;
    const std::string_view token = text.substr(at);
    const auto issuer =
        std::ranges::find_if(secrets, [&](const UsableSecret* usable) { return usable->could_have_issued(token); });
    if (issuer == secrets.end()) return std::nullopt;
    return FoundPlaceholder{at, token.size(), *issuer};
}

}  // namespace

void UsedSecrets::add(const UsableSecret& secret) {
    if (!has(secret)) names_.push_back(secret.spec().name);
}

bool UsedSecrets::has(const UsableSecret& secret) const {
    return std::ranges::count(names_, secret.spec().name) > 0;
}

std::optional<FoundPlaceholder> find_placeholder(std::string_view text, UsableSecrets secrets) {
    if (text.empty()) return std::nullopt;
    std::optional<FoundPlaceholder> first;
    for (const UsableSecret* usable : secrets) {
        for (const std::string& placeholder : usable->placeholders) {
            const std::size_t at = text.find(placeholder);
            if (at < (first ? first->at : text.size())) first = {at, placeholder.size(), usable};
        }
    }
    return first ? first : find_issued_elsewhere(text, secrets);
}

std::optional<FoundPlaceholder> find_escaped_placeholder(std::string_view text, UsableSecrets secrets) {
    for (std::size_t at = 0; at < text.size(); ++at) {
        for (const UsableSecret* usable : secrets) {
            for (const std::string& placeholder : usable->placeholders) {
                const std::size_t length = compare_spelled(text.substr(at), placeholder).length;
                if (length > 0) return FoundPlaceholder{at, length, usable};
            }
        }
    }
    return find_issued_elsewhere(text, secrets);
}

void swap_in_head(http::RequestHead& head, UsableSecrets secrets, UsedSecrets& used) {
    for (std::size_t index = 0; index < head.fields.size(); ++index) {
        const http::Field field = head.fields[index];
        if (auto real = swapped_field(field.value, allowed_in(secrets, Place::header, field.name), used)) {
            head.fields.set_value(index, *real);
            wipe(*real);
        }
    }
    const bool has_own_places =
        std::ranges::any_of(secrets, [](auto* usable) { return !usable->spec().places.empty(); });
    if (has_own_places) swap_in_target(head.target, secrets, used);
}

}  // namespace postern::masking
