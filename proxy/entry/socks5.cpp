#include "proxy/entry/socks5.hpp"

#include <algorithm>

#include "proxy/io/wire_reader.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::proxy::socks5 {
namespace {

constexpr char login_version = 1;
constexpr std::size_t connect_command = 1;
constexpr char ipv4_type = 1;
constexpr char name_type = 3;
constexpr char ipv6_type = 4;

WireReader reader_after_version(std::string_view input, char expected) {
    if (!input.empty() && input.front() != expected) throw Refusal::malformed("this is not SOCKS version 5");
    WireReader reader(input);
    reader.bytes(1);
    return reader;
}

template <typename Message>
std::optional<Message> if_complete(const WireReader& reader, std::string_view& input, Message message) {
    if (reader.ran_out()) return std::nullopt;
    input = reader.rest();
    return message;
}

template <std::size_t Size>
std::array<std::uint8_t, Size> read_address(WireReader& reader) {
    std::array<std::uint8_t, Size> bytes{};
    std::ranges::copy(reader.bytes(Size), bytes.begin());
    return bytes;
}

}  // namespace

std::optional<Greeting> parse_greeting(std::string_view& input) {
    WireReader reader = reader_after_version(input, version);
    const auto methods = reader.counted(1);
    const auto offers = [&](Method method) {
        return methods.find(static_cast<char>(method)) != std::string_view::npos;
    };
    return if_complete(reader, input, Greeting{offers(Method::no_login), offers(Method::password)});
}

std::optional<std::string> parse_password(std::string_view& input) {
    WireReader reader = reader_after_version(input, login_version);
    reader.counted(1);  // the user's name
    const auto password = reader.counted(1);
    return if_complete(reader, input, std::string(password));
}

std::optional<Request> parse_request(std::string_view& input) {
    WireReader reader = reader_after_version(input, version);
    const auto command = reader.number(1);
    reader.bytes(1);  // reserved
    std::optional<policy::Host> host;
    switch (reader.number(1)) {
        case ipv4_type:
            host = policy::Host(policy::IpAddress::v4(read_address<4>(reader)));
            break;
        case ipv6_type:
            host = policy::Host(policy::IpAddress::v6(read_address<16>(reader)));
            break;
        case name_type:
            host = policy::Host::parse(reader.counted(1));
            break;
        default:
            return if_complete(reader, input, Request{{}, Status::address_type_not_supported, "unknown address type"});
    }
    const auto port = static_cast<std::uint16_t>(reader.number(2));
    Request request{{}, Status::general_failure, "the host or port is not valid"};
    if (command != connect_command) {
        request = {{}, Status::command_not_supported, "only CONNECT is possible: no UDP, and no listening"};
    } else if (host && port != 0) {
        request = {policy::Destination{*host, port}};
    }
    return if_complete(reader, input, request);
}

std::string method_reply(Method method) {
    return {version, static_cast<char>(method)};
}

std::string login_reply(bool accepted) {
    return {login_version, static_cast<char>(!accepted)};
}

std::string request_reply(Status status) {
    return {version, static_cast<char>(status), 0, ipv4_type, 0, 0, 0, 0, 0, 0};
}

}  // namespace postern::proxy::socks5
