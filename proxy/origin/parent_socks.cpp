#include "proxy/origin/parent_socks.hpp"

#include <fmt/core.h>

#include <array>

#include "base/bytes.hpp"
#include "proxy/io/awaiting.hpp"
#include "proxy/route/refusal.hpp"

// RFC 1928, and RFC 1929 for the login.
namespace postern::proxy {
namespace {

constexpr char socks_version = 5;
constexpr char socks_no_login = 0;
constexpr char socks_password = 2;
constexpr char socks_ipv4 = 1;
constexpr char socks_name = 3;
constexpr char socks_ipv6 = 4;

Refusal socks_failure(const ParentProxy& parent, std::string_view what) {
    return Refusal::failure(fmt::format("the SOCKS proxy {} {}", parent.address.text(), what));
}

std::string with_length(std::string_view text) {
    return static_cast<char>(text.size()) + std::string(text);
}

std::string socks_connect_request(const policy::Destination& destination) {
    std::string request{socks_version, 1, 0};
    if (const auto& address = destination.host.address()) {
        request.append(1, address->is_v4() ? socks_ipv4 : socks_ipv6).append(as_text(address->bytes()));
    } else {
        request += socks_name + with_length(destination.host.text());
    }
    return request.append({static_cast<char>(destination.port >> 8U), static_cast<char>(destination.port)});
}

std::string_view socks_refusal_text(unsigned char code) {
    constexpr std::array<std::string_view, 7> meanings{"a general failure",       "a general failure",
                                                       "its rules forbid it",     "the network is unreachable",
                                                       "the host is unreachable", "the connection was refused",
                                                       "the connection timed out"};
    return code < meanings.size() ? meanings.at(code) : "it does not support the request";
}

// Sends `message`, and takes exactly `size` bytes of what comes back.
Task<std::string> ask_socks(Stream& stream, const ParentProxy& parent, std::string message, std::size_t size) {
    stream.write(message);
    co_await flushed(stream);
    std::string input;
    while (input.size() < size) {
        const Input status = co_await read_more(stream, input);
        if (status != Input::data) throw socks_failure(parent, "hung up");
    }
    stream.unread(std::string_view(input).substr(size));
    input.resize(size);
    co_return input;
}

Task<> log_in_to_socks(Stream& stream, const ParentProxy& parent) {
    std::string methods(1, socks_no_login);
    if (!parent.login.empty()) methods += socks_password;
    auto greeting = ask_socks(stream, parent, socks_version + with_length(methods), 2);
    const std::string chosen = co_await greeting;
    if (chosen[0] != socks_version) throw socks_failure(parent, "does not speak SOCKS5");
    if (chosen[1] == socks_no_login) co_return;
    if (chosen[1] != socks_password || parent.login.empty())
        throw socks_failure(parent, "wants a login: put a name and password in its URL, since postern has no GSSAPI");
    const std::string_view login = parent.login;
    const auto colon = login.find(':');
    auto proving =
        ask_socks(stream, parent, '\1' + with_length(login.substr(0, colon)) + with_length(login.substr(colon + 1)), 2);
    const std::string verdict = co_await proving;
    if (verdict[1] != 0) throw socks_failure(parent, "refused the login in its URL");
}

}  // namespace

Task<> open_socks_tunnel(Stream& stream, const ParentProxy& parent, const policy::Destination& destination) {
    co_await log_in_to_socks(stream, parent);
    // Version, outcome, a reserved byte, and the type and first byte of an address, which a port follows.
    auto asking = ask_socks(stream, parent, socks_connect_request(destination), 5);
    const std::string reply = co_await asking;
    if (reply[1] != 0) {
        throw socks_failure(
            parent, fmt::format("did not connect: {}", socks_refusal_text(static_cast<unsigned char>(reply[1]))));
    }
    std::size_t rest = static_cast<unsigned char>(reply[4]);
    if (reply[3] != socks_name) rest = reply[3] == socks_ipv6 ? 15 : 3;
    auto skipping = ask_socks(stream, parent, {}, rest + 2);
    co_await skipping;
}

}  // namespace postern::proxy
