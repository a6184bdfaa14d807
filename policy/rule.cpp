#include "policy/rule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/pasted_url.hpp"

namespace postern::policy {
namespace {

// A fixed list, so that neither a misspelt method nor two hosts on one line pass for a rule.
constexpr std::array<std::string_view, 19> known_methods{
    "GET",      "HEAD",      "POST",  "PUT",  "PATCH", "DELETE", "OPTIONS", "TRACE",  "QUERY", "PURGE",
    "PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE",  "LOCK",   "UNLOCK",  "REPORT", "SEARCH"};

std::vector<std::string> parse_methods(std::string_view list) {
    std::vector<bool> named(known_methods.size());
    for (const auto word : split_list(list)) {
        const auto* const found =
            std::ranges::find_if(known_methods, [&](auto method) { return equals_ignoring_case(method, word); });
        if (equals_ignoring_case(word, "CONNECT")) throw Error("leave out CONNECT: HOST:PORT covers tunnels too");
        if (found == known_methods.end()) {
            throw Error(
                fmt::format("'{}' is not an HTTP method; a rule is [METHOD,...] HOST[:PORT][/PATH], one host each",
                            printable(word)));
        }
        named[found - known_methods.begin()] = true;
    }
    std::vector<std::string> methods;
    for (std::size_t index = 0; index < named.size(); ++index) {
        if (named[index]) methods.emplace_back(known_methods[index]);
    }
    return methods;
}

// The first slash that is neither the scheme's nor a range's.
std::size_t start_of_path(std::string_view text) {
    const auto first = text.find('/');
    if (first == std::string_view::npos) return first;
    if (first > 0 && text.substr(first - 1).starts_with("://")) return text.find('/', first + 2);
    if (text.starts_with('[')) return text.find('/', text.find(']'));
    const auto next = text.substr(first + 1, 1);
    const bool is_range = IpAddress::parse(text.substr(0, first)) && next >= "0" && next <= "9";
    return is_range ? text.find('/', first + 1) : first;
}

// As in [fd00::]/8 or 10.0.0.0:22/8, where a range is meant.
bool is_misplaced_length(const HostPattern& hosts, std::string_view path) {
    if (hosts.kind != HostPattern::Kind::network || !hosts.network.is_one_address() || path.empty()) return false;
    const auto length = parse_port(path.substr(1));
    return length && *length < hosts.network.bits && hosts.network.base.first_bits(*length) == hosts.network.base;
}

std::string spelling_of(const Rule& rule, Purpose purpose) {
    std::string text;
    for (const auto& method : rule.methods) text += method + ',';
    if (!text.empty()) text.back() = ' ';
    const auto hosts = rule.hosts.text(purpose);
    auto path = rule.path ? rule.path->text() : "";
    if (is_misplaced_length(rule.hosts, path)) path.insert(1, "%3");  // its first digit, escaped
    // 192.0.2.7/1 would be read as a range.
    const bool needs_length = start_of_path(hosts + path) != hosts.size() && !path.empty();
    return text + hosts + (needs_length ? "/32" : "") + path;
}

// /docs/ is a folder with all that is in it. So is /docs in a deny rule, unless that picks out methods.
PathPattern parse_path(std::string_view path, bool denies_all_methods) {
    const bool is_folder = path.ends_with('/') || (denies_all_methods && path.find('*') == std::string_view::npos);
    auto pattern = PathPattern::parse(path);
    if (!is_folder || pattern.text().ends_with("**")) return pattern;
    return PathPattern::parse(std::string(path) + "/**");
}

Rule parse_parts(std::string_view text, Purpose purpose) {
    Rule rule;
    // YAML cuts [GET,HEAD example.com] at the comma.
    if (std::ranges::find(known_methods, text) != known_methods.end()) {
        throw Error("it is a method without a host; in a [list], put quotes round a rule that has a comma");
    }
    if (const auto space = text.find_last_of(" \t"); space != std::string_view::npos) {
        rule.methods = parse_methods(text.substr(0, space));
        text.remove_prefix(space + 1);
    }
    // A browser shows the fragment, but never sends it.
    if (text.find("://") != std::string_view::npos) text = text.substr(0, text.find('#'));
    const auto path = text.substr(std::min(start_of_path(text), text.size()));
    rule.hosts = HostPattern::parse(text.substr(0, text.size() - path.size()), purpose);
    if (is_misplaced_length(rule.hosts, path)) {
        throw Error("the prefix length goes straight after the address, as in 10.0.0.0/8:22 or [fd00::/8]:22");
    }
    if (!path.empty() && path != "/") rule.path = parse_path(path, purpose == Purpose::deny && rule.methods.empty());
    // Many origins ignore letter case, so a deny rule does.
    if (rule.path && purpose == Purpose::deny) rule.path = rule.path->in_lower_case();
    return rule;
}

HostPattern as_people_allow(const Destination& destination) {
    auto pattern = HostPattern::of(destination);
    if (Ports{}.contains(destination.port)) pattern.ports = {};
    return pattern;
}

}  // namespace

Rule Rule::parse(std::string_view text, Purpose purpose, Source source) {
    text = trimmed(text);
    try {
        Rule rule = parse_parts(text, purpose);
        rule.text = spelling_of(rule, purpose);
        rule.source = std::move(source);
        return rule;
    } catch (const Error& error) {
        throw Error(fmt::format("bad rule '{}': {}", shown_without_login(text), error.what()));
    }
}

Rule Rule::of(const Destination& destination, Source source) {
    return {HostPattern::of(destination), {}, {}, destination.text(), std::move(source)};
}

Rule Rule::for_request(const Destination& destination, std::string_view method, const std::vector<Segments>& readings) {
    Rule rule{as_people_allow(destination)};
    if (std::ranges::find(known_methods, method) != known_methods.end()) rule.methods.emplace_back(method);
    rule.path = PathPattern::of(readings);
    rule.text = spelling_of(rule, Purpose::allow);
    return rule;
}

bool Rule::covers(const Rule& other) const {
    const auto has_method = [&](const std::string& method) { return std::ranges::count(methods, method) > 0; };
    if (!methods.empty() && (other.methods.empty() || !std::ranges::all_of(other.methods, has_method))) return false;
    if (path && !path->covers(other.path ? *other.path : PathPattern::parse("/**"))) return false;
    return hosts.covers(other.hosts);
}

std::string rule_for(const Destination& destination) {
    return as_people_allow(destination).text(Purpose::allow);
}

}  // namespace postern::policy
