#include "proxy/masking/request/credentials.hpp"

#include <algorithm>

#include "base/base64.hpp"
#include "base/credentials/credentials.hpp"
#include "base/text.hpp"
#include "proxy/masking/matching/encoding.hpp"

namespace postern::masking {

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
