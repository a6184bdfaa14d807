#include "policy/host_pattern.hpp"

#include <fmt/core.h>
#include <libpsl.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace postern {
namespace {

constexpr auto npos = std::string_view::npos;

Ports ports_unless_named(Purpose purpose) {
    return {purpose == Purpose::allow ? Ports::Kind::web : Ports::Kind::all};
}

// Each take_ function removes what it reads from `text`.
std::optional<Ports> take_scheme(std::string_view& text) {
    const auto end = text.find("://");
    if (end == npos) return {};
    const auto scheme = lowered(text.substr(0, end));
    text.remove_prefix(end + 3);
    if (scheme == "https" || scheme == "wss") return Ports{Ports::Kind::one, 443};
    if (scheme == "http" || scheme == "ws") return Ports{Ports::Kind::one, 80};
    throw Error(fmt::format("{}:// has no meaning here: write HOST:PORT", printable(scheme)));
}

std::optional<Ports> take_ports(std::string_view& text) {
    const auto colon = text.find(':', text.starts_with('[') ? text.find(']') : 0);
    if (colon == npos || colon != text.rfind(':')) return {};  // none, or those of a bare IPv6 address
    const auto digits = text.substr(colon + 1);
    text = text.substr(0, colon);
    if (digits == "*") return Ports{Ports::Kind::all};
    if (const auto port = parse_port(digits)) return Ports{Ports::Kind::one, *port};
    throw Error("a port is a number from 1 to 65535, or *");
}

// Only the registries' own suffixes count: *.github.io is wide, but people do mean it.
bool is_public_suffix(const std::string& name) {
    return name.find('.') == npos || ::psl_is_public_suffix2(::psl_builtin(), name.c_str(), PSL_TYPE_ICANN);
}

[[noreturn]] void refuse_name(std::string_view text) {
    if (text.find('*') != npos) throw Error("a wildcard stands alone or in front, as in *.example.com");
    if (text.starts_with('.') && Host::parse(text.substr(1))) {
        throw Error(fmt::format("write *{} for the names below it", printable(text)));
    }
    if (text.find(',') != npos) throw Error("give each host a rule of its own");
    throw Error("it is not a host name or an address");
}

HostPattern parse_wildcard(std::string_view parent, Purpose purpose) {
    const auto host = Host::parse(parent);
    if (!host || host->address()) refuse_name(parent);
    if (purpose != Purpose::deny && is_public_suffix(host->text())) {
        throw Error(
            fmt::format("it is too wide, since anyone can have a name under .{0}: name a domain, as in *.example.{0}",
                        host->text()));
    }
    return {HostPattern::Kind::below_name, host->text()};
}

HostPattern parse_hosts(std::string_view text, Purpose purpose) {
    if (text == "*") {
        if (purpose == Purpose::secret) throw Error("a secret cannot be bound to every host");
        return {purpose == Purpose::deny ? HostPattern::Kind::everything : HostPattern::Kind::every_name};
    }
    if (text.starts_with("*.")) return parse_wildcard(text.substr(2), purpose);
    const auto host = Host::parse(text);
    if (host && !host->address()) return {HostPattern::Kind::name, host->text()};

    if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
    if (host && text.ends_with('.')) text.remove_suffix(1);
    if (!IpAddress::parse(text.substr(0, text.find('/')))) refuse_name(text);
    return {HostPattern::Kind::network, {}, Network::parse(text)};
}

bool is_below(std::string_view name, std::string_view parent) {
    return name.size() > parent.size() && name.ends_with(parent) && name[name.size() - parent.size() - 1] == '.';
}

}  // namespace

bool Ports::contains(std::uint16_t port) const {
    if (kind == Kind::web) return port == 443 || port == 80;
    return kind == Kind::all || port == number;
}

bool Ports::contains(const Ports& other) const {
    return other.kind == Kind::one ? contains(other.number) : kind == Kind::all || kind == other.kind;
}

HostPattern HostPattern::parse(std::string_view text, Purpose purpose) {
    text = trimmed(text);
    auto scheme_ports = take_scheme(text);
    // Whoever denies a pasted URL means the site, by whatever scheme.
    if (purpose == Purpose::deny) scheme_ports.reset();
    if (text.find('@') != npos) throw Error("leave out the user name and password");
    if (text.ends_with('/')) text.remove_suffix(1);
    const auto named_ports = take_ports(text);
    HostPattern pattern = parse_hosts(text, purpose);
    pattern.ports = named_ports.value_or(scheme_ports.value_or(ports_unless_named(purpose)));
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
    return kind == Kind::every_name || (kind == Kind::below_name && is_below(destination.host.text(), name));
}

bool HostPattern::covers(const HostPattern& other) const {
    if (!ports.contains(other.ports)) return false;
    switch (kind) {
        case Kind::name:
            return other.kind == kind && other.name == name;
        case Kind::below_name:
            return is_below(other.name, name) || (other.kind == kind && other.name == name);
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
    if (kind == Kind::below_name) hosts = "*." + name;
    if (kind == Kind::network) hosts = network.base.is_v4() ? network.text() : '[' + network.text() + ']';
    if (ports == ports_unless_named(purpose)) return hosts;
    return hosts + ':' + (ports.kind == Ports::Kind::one ? std::to_string(ports.number) : "*");
}

std::string shown_without_login(std::string_view text) {
    const auto scheme_end = text.find("://");
    const auto start = scheme_end == npos ? 0 : scheme_end + 3;
    const auto at = text.substr(0, text.find('/', start)).rfind('@');
    if (at == npos || at < start) return printable(text);
    return printable(text.substr(0, start)) + "..." + printable(text.substr(at));
}

}  // namespace postern
