#include "proxy/route/routing.hpp"

#include <boost/url/parse.hpp>
#include <fmt/core.h>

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

std::optional<ParentProxy> parent_from(const std::string& variable) {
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

}  // namespace

ParentProxy ParentProxy::parse(std::string_view url) {
    const std::string whole = fmt::format("{}{}", url.find("://") == std::string_view::npos ? "http://" : "", url);
    const auto parts = boost::urls::parse_uri(whole);
    const bool tls = parts && parts->scheme_id() == boost::urls::scheme::https;
    if (parts && !tls && parts->scheme_id() != boost::urls::scheme::http) {
        throw Error("only an http:// or https:// proxy can be used");
    }
    auto address =
        parts ? policy::Destination::parse(std::string(parts->encoded_host_and_port()), tls ? 443 : 80) : std::nullopt;
    if (!address) {
        throw Error(
            "this is no proxy URL such as http://user:password@proxy.example.com:3128 (percent-encode any "
            "punctuation in the password)");
    }
    return {std::move(*address), tls, parts->has_userinfo() ? parts->user() + ":" + parts->password() : ""};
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

}  // namespace postern::proxy
