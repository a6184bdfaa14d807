#include "policy/secret_spec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/request_path.hpp"

namespace postern::policy {
namespace {

constexpr std::array<std::string_view, 4> place_names{"header", "query", "path", "body"};

// However the origin may read the path.
bool rule_has_request(const Rule& rule, const Destination& destination, std::string_view method,
                      std::string_view target) {
    if (!rule.hosts.matches(destination)) return false;
    if (!rule.methods.empty() && std::ranges::count(rule.methods, method) == 0) return false;
    if (!rule.path) return true;
    const auto readings = path_readings(target);
    return !readings.empty() && std::ranges::all_of(readings, [&](const Segments& reading) {
        return rule.path->matches(reading, PatternReading::any);
    });
}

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

bool SecretSpec::goes_in(const Destination& destination, std::string_view method, std::string_view target) const {
    if (rules.empty()) return binds(destination);
    return std::ranges::any_of(rules,
                               [&](const Rule& rule) { return rule_has_request(rule, destination, method, target); });
}

bool SecretSpec::is_token_request(const Destination& destination, std::string_view method,
                                  std::string_view target) const {
    return token_url && rule_has_request(*token_url, destination, method, target);
}

}  // namespace postern::policy
