#include "proxy/entry/opening.hpp"

#include <openssl/ssl.h>

#include "base/limits.hpp"
#include "proxy/io/awaiting.hpp"
#include "proxy/tls/client_hello.hpp"

namespace postern::proxy {
namespace {

using Kind = Opening::Kind;

// Servers skip records of other types before a hello, and some still take SSL 2's, so those count as TLS too: as
// "other" they would carry a hello past the check. Off port 443, binary protocols get the benefit of the doubt.
std::optional<bool> looks_like_tls(std::string_view bytes, std::uint16_t port) {
    const auto first = static_cast<unsigned char>(bytes[0]);
    const bool record_type = first >= SSL3_RT_CHANGE_CIPHER_SPEC && first <= SSL3_RT_APPLICATION_DATA + 1;
    if (port == 443) return record_type || first >= 0x80;
    if (!record_type) return false;
    return bytes.size() < 2 ? std::nullopt : std::optional(bytes[1] == SSL3_VERSION_MAJOR);
}

Opening classify_tls(std::string_view bytes) {
    ClientHello hello = parse_client_hello(bytes);
    if (hello.status == ClientHello::Status::incomplete) return {};
    return {hello.status == ClientHello::Status::complete ? Kind::tls : Kind::broken_tls, std::move(hello.server_name)};
}

// Decides on what has come, as another protocol's first message may be no more than a capital letter or two.
Kind classify_cleartext(std::string_view bytes) {
    if (bytes.starts_with("PRI * HTTP/2")) return Kind::http2;
    const auto after_method = bytes.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (after_method == 0 || after_method == std::string_view::npos || bytes[after_method] != ' ') return Kind::other;
    const auto line_end = bytes.find('\n');
    if (line_end == std::string_view::npos)
        return bytes.substr(after_method).starts_with(" /") ? Kind::http1 : Kind::other;
    return bytes.substr(0, line_end).find(" HTTP/1.") == std::string_view::npos ? Kind::other : Kind::http1;
}

}  // namespace

Opening classify_opening(std::string_view bytes, std::uint16_t port) {
    if (bytes.empty()) return {};
    const auto tls = looks_like_tls(bytes, port);
    if (!tls) return {};
    if (*tls) return classify_tls(bytes);
    const Kind kind = classify_cleartext(bytes);
    const auto target = bytes.substr(bytes.find(' ') + 1);
    const bool names_a_host =
        target.starts_with("http://") || (bytes.starts_with("CONNECT ") && !target.starts_with('/'));
    return {.kind = kind, .is_for_a_proxy = kind == Kind::http1 && names_a_host};
}

Task<Opening> peek_opening(Stream& stream, std::uint16_t port) {
    std::string bytes;
    Opening opening;
    for (std::size_t reads = 0; opening.kind == Kind::incomplete; ++reads) {
        const Input status = co_await read_more(stream, bytes);
        opening = classify_opening(bytes, port);
        if (status != Input::data || reads > limits::client_hello_reads)
            opening.kind = bytes.empty() ? Kind::silence : Kind::broken_tls;
    }
    stream.unread(bytes);
    co_return opening;
}

std::string tls_refusal(bool blocked) {
    const char alert = blocked ? SSL_AD_ACCESS_DENIED : SSL_AD_INTERNAL_ERROR;
    return {SSL3_RT_ALERT, SSL3_VERSION_MAJOR, TLS1_2_VERSION_MINOR, 0, 2, SSL3_AL_FATAL, alert};
}

}  // namespace postern::proxy
