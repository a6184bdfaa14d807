#include "policy/secret_spec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace postern::policy {
namespace {

constexpr std::array<std::string_view, 4> place_names{"header", "query", "path", "body"};

}  // namespace

std::filesystem::path file_of(const SecretOrigin& origin) {
    if (const auto* file = std::get_if<FromFile>(&origin)) return file->path;
    const auto* masked = std::get_if<FromMaskedFile>(&origin);
    return masked ? masked->path : std::filesystem::path();
}

SecretPlace SecretPlace::parse(std::string_view text) {
    const auto colon = std::min(text.find(':'), text.size());
    const auto* const found = std::ranges::find(place_names, lowered(trimmed(text.substr(0, colon))));
    const auto kind = static_cast<Kind>(found - place_names.begin());
    const auto name = trimmed(text.substr(std::min(colon + 1, text.size())));
    const bool takes_name = kind == Kind::header || kind == Kind::query;
    const bool name_is_sound = name.find_first_of(" ,&=") == std::string_view::npos && printable(name) == name;
    if (found == place_names.end() || takes_name == name.empty() || !name_is_sound) {
        throw Error(fmt::format("'{}' is not a place: use header:NAME, query:NAME, path or body", printable(text)));
    }
    return {kind, kind == Kind::header ? lowered(name) : std::string(name)};
}

std::string SecretPlace::text() const {
    return std::string(place_names.at(static_cast<std::size_t>(kind))) + (name.empty() ? "" : ':' + name);
}

bool SecretSpec::binds(const Destination& destination) const {
    return std::ranges::any_of(hosts, [&](const HostPattern& pattern) { return pattern.matches(destination); });
}

}  // namespace postern::policy
