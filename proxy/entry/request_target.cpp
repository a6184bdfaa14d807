#include "proxy/entry/request_target.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::proxy {

std::optional<Scheme> split_target(http::RequestHead& head) {
    if (head.method == "CONNECT") throw Refusal::malformed("CONNECT is not possible inside a tunnel", 501);
    if (head.target.starts_with('/') || (head.target == "*" && head.method == "OPTIONS")) return std::nullopt;
    const auto scheme_end = head.target.find("://");
    if (scheme_end == std::string::npos) throw Refusal::malformed("the request's target is neither a path nor a URL");
    const std::string scheme = lowered(std::string_view(head.target).substr(0, scheme_end));
    const bool secure = scheme == "https" || scheme == "wss";
    if (!secure && scheme != "http" && scheme != "ws") {
        throw Refusal::malformed("only http:// and https:// URLs can be fetched: use CONNECT for the rest", 501);
    }
    const auto authority_start = scheme_end + 3;
    const auto authority_end = std::min(head.target.find_first_of("/?", authority_start), head.target.size());
    head.authority.assign(head.target, authority_start, authority_end - authority_start);
    head.target.erase(0, authority_end);
    if (head.target.empty() && head.method == "OPTIONS") {  // RFC 9112, 3.2.4
        head.target = "*";
    } else if (!head.target.starts_with('/')) {
        head.target.insert(0, 1, '/');
    }
    return secure ? Scheme::https : Scheme::http;
}

policy::Destination parse_authority(std::string_view authority, std::optional<std::uint16_t> default_port) {
    auto destination = policy::Destination::parse(authority, default_port);
    if (destination) return std::move(*destination);
    // What stands before an @ is a login, which must stay out of the log.
    if (authority.find('@') != std::string_view::npos) throw Refusal::malformed("the host has a login in it");
    constexpr std::size_t most_shown = 100;
    throw Refusal::malformed(
        fmt::format("\"{}\" is not a valid host and port", printable(authority.substr(0, most_shown))));
}

}  // namespace postern::proxy
