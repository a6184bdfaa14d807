#include "proxy/tls/client_hello.hpp"

#include "base/limits.hpp"
#include "proxy/io/wire_reader.hpp"

namespace postern::proxy {
namespace {

constexpr std::size_t handshake_record = 22;
constexpr std::size_t client_hello_message = 1;
constexpr std::size_t server_name_extension = 0;

// RFC 8446, 4.1.2.
ClientHello parse_hello_body(std::string_view body) {
    WireReader hello(body);
    hello.bytes(2 + 32);  // version, random
    hello.counted(1);     // session id
    hello.counted(2);     // cipher suites
    hello.counted(1);     // compression methods
    WireReader extensions(hello.rest().empty() ? std::string_view() : hello.counted(2));
    if (hello.ran_out() || !hello.rest().empty()) return {ClientHello::Status::malformed};

    ClientHello result{ClientHello::Status::complete};
    while (!extensions.rest().empty()) {
        const auto type = extensions.number(2);
        WireReader extension(extensions.counted(2));
        if (extensions.ran_out()) return {ClientHello::Status::malformed};
        if (type != server_name_extension) continue;
        WireReader names(extension.counted(2));
        const bool is_host_name = names.number(1) == 0;
        const auto name = names.counted(2);
        // RFC 6066, 3. With two names, the origin might read the one that was not checked.
        const bool only_name = !result.server_name && names.rest().empty() && extension.rest().empty();
        if (!is_host_name || name.empty() || !only_name) return {ClientHello::Status::malformed};
        result.server_name = name;
    }
    return result;
}

}  // namespace

ClientHello parse_client_hello(std::string_view records) {
    WireReader input(records.substr(0, limits::client_hello_bytes));
    std::string messages;
    while (!input.rest().empty()) {
        if (input.number(1) != handshake_record) return {ClientHello::Status::malformed};
        input.bytes(2);  // version
        const auto fragment = input.counted(2);
        if (input.ran_out()) break;
        messages += fragment;

        WireReader message(messages);
        if (fragment.empty() || message.number(1) != client_hello_message) return {ClientHello::Status::malformed};
        const auto body = message.counted(3);
        if (!message.ran_out()) return parse_hello_body(body);
    }
    return {records.size() < limits::client_hello_bytes ? ClientHello::Status::incomplete
                                                        : ClientHello::Status::malformed};
}

}  // namespace postern::proxy
