#include "proxy/origin/parent_tunnel.hpp"

#include <fmt/core.h>

#include "proxy/http1/parser.hpp"
#include "proxy/io/awaiting.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::proxy {

Task<> open_parent_tunnel(Stream& stream, const ParentProxy& parent, const policy::Destination& destination,
                          bool is_gateway) {
    stream.write(fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n", destination.text()));
    if (!parent.login.empty()) stream.write(fmt::format("Proxy-Authorization: {}\r\n", parent.authorization()));
    stream.write("\r\n");
    co_await flushed(stream);

    Http1Parser<http::ResponseHead> parser;
    parser.expect_no_body();
    std::string input;
    for (Parsed parsed = Parsed::nothing; parsed != Parsed::head;) {
        const Input status = co_await read_more(stream, input);
        if (status != Input::data) throw Refusal::failure(fmt::format("the proxy {} hung up", parent.address.text()));
        std::string_view rest = input;
        parsed = parser.next(rest);
        input.erase(0, input.size() - rest.size());
    }
    stream.unread(input);

    const http::ResponseHead& reply = parser.head();
    if (reply.status / 100 == 2) co_return;
    if (const auto refusal = Refusal::from_gateway(reply); refusal && is_gateway) throw Refusal(*refusal);
    throw Refusal::failure(fmt::format("the proxy {} answered {}{}", parent.address.text(), reply.status,
                                       reply.status == 407 ? ": " + login_advice(reply) : ""));
}

}  // namespace postern::proxy
