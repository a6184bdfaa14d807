#include "proxy/entry/proxy_port.hpp"

#include "base/base64.hpp"
#include "base/text.hpp"
#include "proxy/connection/connection.hpp"
#include "proxy/connection/http1_server.hpp"
#include "proxy/entry/dispatch.hpp"
#include "proxy/entry/opening.hpp"
#include "proxy/entry/own_servers.hpp"
#include "proxy/entry/request_target.hpp"
#include "proxy/entry/socks5_entry.hpp"
#include "proxy/io/awaiting.hpp"
#include "proxy/route/traffic_record.hpp"

namespace postern::proxy {
namespace {

std::string login_in(std::string_view authorization) {
    const auto space = std::min(authorization.find(' '), authorization.size());
    const auto credentials = trimmed(authorization.substr(space));
    if (!equals_ignoring_case(authorization.substr(0, space), "Basic")) return std::string(credentials);
    return base64_decode(credentials).value_or("");
}

// Each request names its own destination, and shows its own password.
class AnyDestination final : public Reception {
public:
    AnyDestination(Connection& connection, const ProxyPort& port) : connection_(connection), port_(port) {}

    void admit(const http::RequestHead& head) {
        const auto authorization = head.fields.find("Proxy-Authorization").value_or("");
        if (admitted_by_ == authorization) return;
        Admission admission = port_.gate(login_in(authorization));
        if (!admission.client) throw Refusal::failure(admission.why, admission.status);
        connection_.admit(std::move(admission.client), std::move(admission.seat));
        admitted_by_ = authorization;
        last_route_.reset();
    }

    std::shared_ptr<Route> route(http::RequestHead& head) override {
        admit(head);
        const Scheme scheme = split_target(head).value_or(Scheme::http);
        if (!last_route_ || last_route_->scheme != scheme || last_authority_ != head.authority) {
            const policy::Destination named = parse_authority(head.authority, default_port(scheme));
            last_route_ = Prepared::to(connection_.services(), named, port_.stands_for).route;
            last_route_->scheme = scheme;
            last_authority_ = head.authority;
        }
        return last_route_;
    }

    std::shared_ptr<Client> client() override { return connection_.client(); }
    audit::Caller* caller() override { return connection_.caller(); }

    bool takes_over(const http::RequestHead& head) override {
        own_server = send_to_own_server(connection_, head);
        return own_server || head.method == "CONNECT" || head.target.starts_with('/') || head.target == "*";
    }

    std::unique_ptr<Stream> own_server;  // that has been sent the request which was taken over

private:
    Connection& connection_;
    const ProxyPort& port_;
    std::optional<std::string> admitted_by_;
    std::shared_ptr<Route> last_route_;
    std::string last_authority_;
};

Refusal::Page own_page(const Connection& connection, const ProxyPort& port, const http::RequestHead& request) {
    if (!port.own_pages || request.method != "GET") {
        throw Refusal::malformed("this is a proxy: a request needs a whole URL as its target, or CONNECT");
    }
    const auto body = port.own_pages(*connection.client(), request.target);
    Refusal::Page page{{}, body.value_or("postern has no such page\n")};
    page.head.status = body ? 200 : 404;
    page.head.fields.add("Content-Type", "text/plain; charset=utf-8");
    page.head.fields.add("Cache-Control", "no-store");
    return page;
}

// Serves plain requests, and gives the destination of a CONNECT if one comes.
Task<std::optional<policy::Destination>> serve_until_connect(Connection& connection, const ProxyPort& port) {
    AnyDestination reception(connection, port);
    const auto request = co_await serve_http1(connection, reception);
    if (!request) co_return std::nullopt;
    if (reception.own_server) {
        co_await join_own_server(connection, std::move(reception.own_server));
        co_return std::nullopt;
    }
    Refusal::Page page;
    try {
        reception.admit(*request);
        if (request->method == "CONNECT" && request->has_body) throw Refusal::malformed("CONNECT can have no body");
        if (request->method == "CONNECT") co_return parse_authority(request->target, std::nullopt);
        page = own_page(connection, port, *request);
    } catch (const Refusal& refusal) {
        record_refusal(connection.client(), {.caller = connection.caller()}, refusal);
        page = refusal.page(nullptr);
    }
    auto replying = reply_and_close(connection, std::move(page.head), std::move(page.body));
    co_await replying;
    co_return std::nullopt;
}

Task<bool> secure_proxy_port(Connection& connection, const ProxyPort& port) {
    const Opening opening = co_await peek_opening(connection.stream(), 443);
    if (opening.kind == Opening::Kind::http1) {
        auto page = Refusal::failure("this proxy speaks TLS: its URL starts with https://", 400).page(nullptr);
        page.head.reason = "This Proxy Speaks Only TLS";  // all that wget and urllib show of it
        auto replying = reply_and_close(connection, std::move(page.head), std::move(page.body));
        co_await replying;
    }
    if (opening.kind != Opening::Kind::tls) co_return false;
    auto asked_for = policy::Host::parse(opening.server_name.value_or(""));
    if (!asked_for) asked_for = connection.local_address().host;
    TlsStream& stream =
        connection.services().tls.serve(connection.stream_slot(), port.certificate(*asked_for), Protocols::http1);
    const bool shook_hands = co_await stream.handshake();
    if (shook_hands) co_await flushed(stream);
    co_return shook_hands;
}

// Gives whether the client speaks SOCKS, or nothing if it has left.
Task<std::optional<bool>> greet(Connection& connection, const ProxyPort& port) {
    if (port.certificate) {
        const bool secured = co_await secure_proxy_port(connection, port);
        if (!secured) co_return std::nullopt;
    }
    std::string first;
    const Input status = co_await read_more(connection.stream(), first);
    if (status != Input::data) co_return std::nullopt;
    connection.stream().unread(first);
    co_return first.front() == 4 || first.front() == 5;
}

}  // namespace

Task<> serve_proxy_client(Connection& connection, std::shared_ptr<const ProxyPort> port) {
    const auto speaks_socks = co_await greet(connection, *port);
    if (!speaks_socks) co_return;
    auto negotiating =
        *speaks_socks ? negotiate_socks5(connection, port->gate) : serve_until_connect(connection, *port);
    const auto destination = co_await negotiating;
    negotiating = {};
    if (!destination) co_return;
    const Entry entry = *speaks_socks ? Entry::socks5 : Entry::connect;
    auto own_server = reach_own_server(connection, *destination);
    if (own_server) connection.stream().write(confirmation(entry));
    auto serving =
        own_server ? join_own_server(connection, std::move(own_server))
                   : dispatch(connection, entry, Prepared::to(connection.services(), *destination, port->stands_for));
    co_await serving;
}

}  // namespace postern::proxy
