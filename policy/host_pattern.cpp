#include "policy/host_pattern.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <libpsl.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/pasted_url.hpp"

namespace postern::policy {
namespace {

constexpr auto npos = std::string_view::npos;

Ports ports_unless_named(Purpose purpose) {
    return {purpose == Purpose::allow ? Ports::Kind::web : Ports::Kind::all};
}

// A rule has no say in the protocol or the login, so it must not seem to.
void refuse_other_protocol(const PastedUrl& url) {
    if (url.scheme.empty() || url.is_web()) return;
    const auto destination = Destination::parse(url.authority, url.usual_port());
    throw Error(fmt::format("a rule for anything but HTTP names just the host and port: write {}",
                            destination ? destination->text() : "HOST:PORT"));
}

// Removes them from `text`.
std::optional<Ports> take_ports(std::string_view& text) {
    const auto colon = text.find(':', text.starts_with('[') ? text.find(']') : 0);
    if (colon == npos || colon != text.rfind(':')) return {};  // none, or those of a bare IPv6 address
    const auto digits = text.substr(colon + 1);
    text = text.substr(0, colon);
    if (digits == "*") return Ports{Ports::Kind::all};
    if (const auto port = parse_port(digits)) return Ports{Ports::Kind::one, *port};
    throw Error("after the colon comes one port from 1 to 65535, or *");
}

// Only the registries' own suffixes count: *.github.io is wide, but people do mean it.
bool is_public_suffix(const std::string& name) {
    // No registry sells names under these, and company networks use them.
    if (name == "internal" || name == "local" || name == "lan" || name == "corp") return false;
    return name.find('.') == npos || ::psl_is_public_suffix2(::psl_builtin(), name.c_str(), PSL_TYPE_ICANN);
}

[[noreturn]] void refuse_name(std::string_view text) {
    if (text.empty()) throw Error("it names no host");
    if (text.find_first_of("*-") != npos && text.find_first_not_of("0123456789.*-") == npos && text.front() != '*') {
        throw Error("write a range of addresses as in 192.168.1.0/24");
    }
    if (text.find('*') != npos)
        throw Error("a wildcard stands in front, as in *.example.com, or within labels, as in api-*.example.com");
    if (text.find('?') != npos) throw Error("a rule cannot match a query: end it before the ?");
    if (text.starts_with('.') && Host::parse(text.substr(1))) {
        throw Error(fmt::format("write *{} for the names below it", printable(text)));
    }
    if (text.find('/') != npos) throw Error("give just the host, without a path");
    if (text.find(',') != npos) throw Error("give each host a rule of its own");
    if (std::ranges::any_of(text, [](unsigned char byte) { return byte >= 0x80; })) {
        throw Error(
            "it has a character that no host name may have, perhaps an invisible one: type it afresh, or in punycode");
    }
    throw Error("it is not a host name or an address");
}

HostPattern parse_wildcard(std::string_view parent, Purpose purpose) {
    const auto host = Host::parse(parent);
    if (!host || host->address()) refuse_name(parent);
    if (purpose != Purpose::deny && is_public_suffix(host->text())) {
        throw Error(fmt::format(
            "it is too wide, since .{0} is a top-level or public suffix: name a domain, as in *.example.{0}",
            host->text()));
    }
    return {HostPattern::Kind::below_name, host->text()};
}

HostPattern parse_wildcard_labels(std::string_view text, Purpose purpose) {
    const auto dot = text.find('.', text.rfind('*'));
    const auto labels = lowered(text.substr(0, dot));
    auto sample = labels + ".test";
    std::ranges::replace(sample, '*', 'x');
    const auto host = Host::parse(sample);
    // An international name is matched in punycode, where a * would not mean what was typed.
    if (dot == npos || !host || host->text() != sample || text.find_first_not_of("0123456789.*-") == npos)
        refuse_name(text);
    auto pattern = parse_wildcard(text.substr(dot + 1), purpose);
    pattern.labels = labels;
    return pattern;
}

HostPattern parse_hosts(std::string_view text, Purpose purpose) {
    if (text == "*") {
        if (purpose == Purpose::secret) throw Error("a secret cannot be bound to every host");
        return {purpose == Purpose::deny ? HostPattern::Kind::everything : HostPattern::Kind::every_name};
    }
    if (text.starts_with("*.")) return parse_wildcard(text.substr(2), purpose);
    if (text.find('*') != npos) return parse_wildcard_labels(text, purpose);
    const auto host = Host::parse(text);
    if (host && !host->address()) return {HostPattern::Kind::name, host->text()};

    if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
    if (host && text.ends_with('.')) text.remove_suffix(1);
    if (!IpAddress::parse(text.substr(0, text.find('/')))) refuse_name(text);
    return {HostPattern::Kind::network, {}, Network::parse(text)};
}

// `name` may hold wildcards itself, which only a wildcard matches.
bool is_below(std::string_view name, const HostPattern& pattern) {
    if (name.size() <= pattern.name.size() || !name.ends_with(pattern.name)) return false;
    name.remove_suffix(pattern.name.size());
    return name.ends_with('.') &&
           (pattern.labels.empty() || labels_match(pattern.labels, name.substr(0, name.size() - 1)));
}

}  // namespace

bool labels_match(const std::string& labels, std::string_view text) {
    return std::ranges::count(labels, '.') == std::ranges::count(text, '.') &&
           ::fnmatch(labels.c_str(), std::string(text).c_str(), 0) == 0;
}

bool Ports::contains(std::uint16_t port) const {
    if (kind == Kind::web) return port == 443 || port == 80;
    return kind == Kind::all || port == number;
}

bool Ports::contains(const Ports& other) const {
    return other.kind == Kind::one ? contains(other.number) : kind == Kind::all || kind == other.kind;
}

HostPattern HostPattern::parse(std::string_view text, Purpose purpose) {
    text = trimmed(text);
    const auto url = PastedUrl::split(text);
    refuse_other_protocol(url);
    if (url.has_login) throw Error("leave out the user name and password");
    text = {url.authority.begin(), text.end()};
    if (text.ends_with('/')) text.remove_suffix(1);
    auto ports = take_ports(text);
    // Whoever denies a pasted URL means the site, by whatever scheme.
    if (const auto port = url.usual_port(); port && !ports && purpose != Purpose::deny)
        ports = {Ports::Kind::one, *port};
    HostPattern pattern = parse_hosts(text, purpose);
    pattern.ports = ports.value_or(ports_unless_named(purpose));
    return pattern;
}

HostPattern HostPattern::of(const Destination& destination) {
    const Ports ports{Ports::Kind::one, destination.port};
    if (const auto& address = destination.host.address()) return {Kind::network, {}, Network::of(*address), ports};
    return {Kind::name, destination.host.text(), {}, ports};
}

bool HostPattern::matches(const Destination& destination) const {
    if (!ports.contains(destination.port)) return false;
    if (kind == Kind::everything) return true;
    if (const auto& address = destination.host.address()) return kind == Kind::network && network.contains(*address);
    if (kind == Kind::name) return destination.host.text() == name;
    return kind == Kind::every_name || (kind == Kind::below_name && is_below(destination.host.text(), *this));
}

bool HostPattern::covers(const HostPattern& other) const {
    if (!ports.contains(other.ports)) return false;
    switch (kind) {
        case Kind::name:
            return other.kind == kind && other.name == name;
        case Kind::below_name:
            if (other.kind != kind) return is_below(other.name, *this);
            return (labels.empty() || !other.labels.empty()) && is_below(other.labels + '.' + other.name, *this);
        case Kind::network:
            return other.kind == kind && network.contains(other.network);
        case Kind::every_name:
            return other.kind != Kind::network && other.kind != Kind::everything;
        case Kind::everything:
            break;
    }
    return true;
}

std::string HostPattern::text(Purpose purpose) const {
    std::string hosts = "*";
    if (kind == Kind::name) hosts = name;
    if (kind == Kind::below_name) hosts = (labels.empty() ? "*" : labels) + '.' + name;
    if (kind == Kind::network) hosts = network.base.is_v4() ? network.text() : '[' + network.text() + ']';
    if (ports == ports_unless_named(purpose)) return hosts;
    return hosts + ':' + (ports.kind == Ports::Kind::one ? std::to_string(ports.number) : "*");
}

}  // namespace postern::policy
