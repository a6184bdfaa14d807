#include "proxy/route/routing.hpp"

#include <boost/url/parse.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/base64.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace postern::proxy {
namespace {

// The lower-case name wins, as it does for curl.
std::string_view proxy_variable(const std::string& name) {
    for (const std::string& spelling : {lowered(name), name}) {
        const char* value = std::getenv(spelling.c_str());
        if (value && !trimmed(value).empty()) return trimmed(value);
    }
    return {};
}

std::optional<ParentProxy> parent_from(std::string variable) {
    if (proxy_variable(variable).empty()) variable = "ALL_PROXY";
    const auto url = proxy_variable(variable);
    if (url.empty()) return std::nullopt;
    try {
        return ParentProxy::parse(url);
    } catch (const Error& error) {
        throw Error(
            fmt::format("{}: {}. Correct the variable, or unset it to connect directly", variable, error.what()));
    }
}

bool range_covers(std::string_view range, const policy::Host& host) {
    try {
        return host.address() && policy::Network::parse(range).contains(*host.address());
    } catch (const Error&) {
        return false;
    }
}

bool exception_covers(std::string_view entry, const policy::Destination& destination) {
    if (entry == "*") return true;
    if (entry.find('/') != std::string_view::npos) return range_covers(entry, destination.host);
    entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
    if (const auto address = policy::IpAddress::parse(entry)) return address == destination.host.address();
    const auto named = policy::Destination::parse(entry, destination.port);
    if (!named || named->port != destination.port) return false;
    return named->host == destination.host || destination.host.text().ends_with("." + named->host.text());
}

bool is_loopback_host(const policy::Host& host) {
    return host.text() == "localhost" || host.text() == "127.0.0.1" || host.text() == "::1";
}

}  // namespace

ParentProxy ParentProxy::parse(std::string_view url) {
    const std::string whole = fmt::format("{}{}", url.find("://") == std::string_view::npos ? "http://" : "", url);
    const auto parts = boost::urls::parse_uri(whole);
    const auto scheme = parts ? lowered(std::string(parts->scheme())) : "http";
    const auto path = parts ? lowered(parts->path()) : "";
    if (scheme.starts_with("pac+") || path.ends_with(".pac") || path.ends_with("/wpad.dat")) {
        throw Error("this is a PAC script, which postern does not run: name the proxy that it chooses");
    }
    const bool tls = scheme == "https";
    const bool socks = scheme == "socks5" || scheme == "socks5h" || scheme == "socks";
    if (!tls && !socks && scheme != "http") throw Error("only an http://, https:// or socks5:// proxy can be used");
    std::uint16_t usual_port = tls ? 443 : 80;
    if (socks) usual_port = 1080;
    auto address =
        parts ? policy::Destination::parse(std::string(parts->encoded_host_and_port()), usual_port) : std::nullopt;
    if (!address) {
        throw Error(
            "this is no proxy URL such as http://user:password@proxy.example.com:3128 (percent-encode any "
            "punctuation in the password)");
    }
    constexpr std::size_t longest_in_socks = 255;
    if (socks && std::max(parts->user().size(), parts->password().size()) > longest_in_socks) {
        throw Error("SOCKS allows 255 bytes for a name or a password");
    }
    return {std::move(*address), tls, parts->has_userinfo() ? parts->user() + ":" + parts->password() : "", socks};
}

std::string login_advice(const http::ResponseHead& reply) {
    const auto offers = lowered(reply.proxy_challenges);
    const auto is_offered = [&](std::string_view scheme) {
        return std::ranges::any_of(split_list(offers), [&](auto offer) { return offer.starts_with(scheme); });
    };
    if (offers.empty() || is_offered("basic")) return "check the login in its URL";
    if (!is_offered("ntlm") && !is_offered("negotiate")) return "it takes no Basic login, and postern has no other";
    return "it wants an NTLM or Kerberos login, which postern cannot make: run a relay such as px or cntlm on this "
           "machine, and name that in HTTPS_PROXY";
}

std::string ParentProxy::authorization() const {
    return "Basic " + base64_encode(login);
}

Routing Routing::from_environment() {
    return {parent_from("HTTP_PROXY"), parent_from("HTTPS_PROXY"), std::string(proxy_variable("NO_PROXY"))};
}

bool Routing::is_direct(const policy::Destination& destination) const {
    for (const auto group : split_list(direct)) {
        for (const auto entry : split_list(group, ' ')) {
            if (exception_covers(entry, destination)) return true;
        }
    }
    return false;
}

std::vector<const ParentProxy*> Routing::proxies() const {
    std::vector<const ParentProxy*> all;
    for (const auto* parent : {&for_other, &for_http}) {
        if (*parent && !parent_is_gateway) all.push_back(&**parent);
    }
    for (const auto& parent : of_tools) all.push_back(&parent);
    return all;
}

// Of two entries for one proxy, that with a login is the better. A client of one that speaks TLS would want its
// certificate.
const ParentProxy* Routing::proxy_at(const policy::Destination& destination) const {
    const ParentProxy* found = nullptr;
    for (const auto* parent : proxies()) {
        const auto& [host, port] = parent->address;
        const bool same_host =
            host == destination.host || (is_loopback_host(host) && is_loopback_host(destination.host));
        if (same_host && port == destination.port && !parent->tls && (!found || found->login.empty())) found = parent;
    }
    return found;
}

}  // namespace postern::proxy
