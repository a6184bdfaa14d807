#include "proxy/entry/socks5_entry.hpp"

#include <fmt/core.h>

#include "proxy/entry/socks5.hpp"
#include "proxy/io/awaiting.hpp"
#include "proxy/route/traffic_record.hpp"

namespace postern::proxy {
namespace {

template <typename Message>
Task<Message> read_socks_message(Stream& stream, std::optional<Message> (*parse)(std::string_view&)) {
    co_await flushed(stream);
    for (std::string bytes;;) {
        const Input status = co_await read_more(stream, bytes);
        if (status != Input::data) throw Refusal::failure("the client hung up");
        std::string_view rest = bytes;
        if (auto message = parse(rest)) {
            stream.unread(rest);
            co_return std::move(*message);
        }
    }
}

Task<> admit_socks_client(Connection& connection, const Gate& gate) {
    using socks5::Method;
    Stream& stream = connection.stream();
    const auto greeting = co_await read_socks_message(stream, socks5::parse_greeting);
    Admission admission;
    if (greeting.offers_password) {
        stream.write(socks5::method_reply(Method::password));
        const auto password = co_await read_socks_message(stream, socks5::parse_password);
        admission = gate(password);
        stream.write(socks5::login_reply(admission.client != nullptr));
    } else {
        if (greeting.offers_no_login) admission = gate("");
        stream.write(socks5::method_reply(admission.client ? Method::no_login : Method::none_acceptable));
    }
    if (!admission.client) throw Refusal::failure(admission.why);
    connection.admit(std::move(admission.client), std::move(admission.seat));
}

}  // namespace

Task<std::optional<policy::Destination>> negotiate_socks5(Connection& connection, const Gate& gate) {
    try {
        co_await admit_socks_client(connection, gate);
        const auto request = co_await read_socks_message(connection.stream(), socks5::parse_request);
        if (request.destination) co_return request.destination;
        connection.stream().write(socks5::request_reply(request.status));
        throw Refusal::malformed(fmt::format("the SOCKS5 request cannot be served: {}", request.fault));
    } catch (const Refusal& refusal) {
        record_refusal(connection.client(), {.caller = connection.caller()}, refusal);
    }
    co_await close_after_output(connection, Closing::gently);
    co_return std::nullopt;
}

}  // namespace postern::proxy
