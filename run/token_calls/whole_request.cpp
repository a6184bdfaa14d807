#include "run/token_calls/whole_request.hpp"

#include <fmt/core.h>

#include "base/limits.hpp"
#include "proxy/http1/parser.hpp"
#include "proxy/http1/writer.hpp"
#include "proxy/io/awaiting.hpp"
#include "proxy/origin/dialer.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::run {
namespace {

std::string text_of_call(const masking::TokenCall& call) {
    http::RequestHead head = call.head;
    head.upgrade.clear();
    head.content_length = call.body.size();
    const bool has_body = !call.body.empty() || head.method != "GET";
    std::string text;
    proxy::format_request_head(text, head, has_body ? proxy::Framing::length : proxy::Framing::none, nullptr);
    return text + call.body;
}

proxy::Task<masking::WholeReply> read_whole_reply(proxy::Stream& stream) {
    proxy::Http1Parser<http::ResponseHead> parser;
    masking::WholeReply reply;
    std::string input;
    while (reply.body.size() <= limits::token_reply_bytes) {
        std::string_view rest = input;
        const auto parsed = parser.next(rest);
        if (parsed == proxy::Parsed::head) reply.head = parser.head();
        if (parsed == proxy::Parsed::data) reply.body += parser.data();
        input.erase(0, input.size() - rest.size());
        if (parsed == proxy::Parsed::head && reply.head.status < 200) {
            parser.reset();
        } else if (parsed == proxy::Parsed::end || (parsed == proxy::Parsed::head && !reply.head.has_body)) {
            co_return reply;
        } else if (parsed == proxy::Parsed::nothing) {
            const auto status = co_await proxy::read_more(stream, input);
            if (status == proxy::Input::data) continue;
            if (reply.head.status >= 200 && parser.ends_at_close()) co_return reply;
            throw Error("it hung up before the end of its reply");
        }
    }
    throw Error(fmt::format("its reply may have tokens in it, and is larger than {} bytes", limits::token_reply_bytes));
}

proxy::Task<masking::WholeReply> exchange_whole(proxy::Dialer& dialer, const proxy::Route& route, std::string request) {
    auto dialed = co_await dialer.dial_http(route, proxy::Protocols::http1);
    dialed.stream->write(request);
    co_await proxy::flushed(*dialed.stream);  // a failure shows in the reply
    auto reply = co_await read_whole_reply(*dialed.stream);
    co_return reply;
}

}  // namespace

masking::WholeReply send_whole(const proxy::ProxySettings& settings, const proxy::Route& route,
                               const masking::TokenCall& call) {
    proxy::EventLoop loop;
    proxy::TlsFactory tls(settings.load_trust);
    proxy::Dialer dialer(loop, tls, settings.routing, settings.own_ports);
    const auto deadline = loop.after(limits::token_call_time, [&loop] { loop.stop(); });
    auto exchange = exchange_whole(dialer, route, text_of_call(call));
    exchange.start([&loop] { loop.stop(); });
    loop.run();
    if (!exchange.done())
        throw proxy::Refusal::failure(fmt::format("no reply in {} s", limits::token_call_time.count()), 504);
    auto reply = exchange.result();
    if (const auto refusal = dialer.through_gateway() ? proxy::Refusal::from_gateway(reply.head) : std::nullopt)
        throw proxy::Refusal(*refusal);
    masking::decode_whole(reply);
    return reply;
}

}  // namespace postern::run
