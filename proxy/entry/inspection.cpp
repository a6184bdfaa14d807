#include "proxy/entry/inspection.hpp"

#include <fmt/core.h>

#include "base/limits.hpp"
#include "proxy/connection/connection.hpp"
#include "proxy/connection/http1_server.hpp"
#include "proxy/connection/http2_server.hpp"
#include "proxy/entry/request_target.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::proxy {
namespace {

class OneDestination final : public Reception {
public:
    OneDestination(Connection& connection, std::shared_ptr<Route> route)
        : connection_(connection), route_(std::move(route)) {}

    std::shared_ptr<Route> route(http::RequestHead& head) override {
        split_target(head);
        if (head.authority.empty()) head.authority = route_->destination.text();
        if (head.authority == checked_authority_) return route_;
        const policy::Destination& actual = route_->destination;
        const policy::Destination named = parse_authority(head.authority, actual.port);
        check_name(*client(), *route_, named, "Host field");
        if (named.port != actual.port) {
            throw Refusal::blocked(policy::Reason::name_mismatch,
                                   fmt::format("the connection is to port {}, but its Host field "
                                               "names port {}",
                                               actual.port, named.port));
        }
        checked_authority_ = head.authority;
        return route_;
    }

    std::shared_ptr<Client> client() override { return connection_.client(); }
    audit::Caller* caller() override { return connection_.caller(); }
    const policy::Destination* destination() const override { return &route_->destination; }

private:
    Connection& connection_;
    std::shared_ptr<Route> route_;
    std::string checked_authority_;
};

}  // namespace

Task<> inspect(Connection& connection, std::shared_ptr<Route> route, bool http2) {
    OneDestination reception(connection, std::move(route));
    if (http2) {
        co_await serve_http2(connection, reception);
    } else {
        co_await serve_http1(connection, reception);
    }
}

Task<Handshake> terminate_tls(Connection& connection, const Route& route) {
    Client& client = *connection.client();
    if (!client.authority) throw Refusal::failure("its TLS must be terminated, and there is no authority to do it");
    const certs::Leaf leaf = client.authority->leaf_for(route.destination.host);
    TlsStream& stream = connection.services().tls.serve(connection.stream_slot(), leaf, Protocols::http1_or_2);
    const bool shook_hands = co_await stream.handshake();
    // One program's success says nothing of another's trust store.
    const auto host_and_library = std::hash<std::string>()(route.destination.text() + stream.offered_ciphers());
    auto& accepted = client.accepted_certificate;
    if (shook_hands) {
        if (accepted.size() >= limits::cached_leaves) accepted.clear();
        accepted.insert(host_and_library);
        co_return stream.negotiated_http2() ? Handshake::http2 : Handshake::http1;
    }
    if (!stream.peer_rejected_certificate() && accepted.contains(host_and_library)) co_return Handshake::dropped;
    client.recorder->advise(
        route.destination,
        fmt::format("the client {} postern's certificate. If it pins certificates or brings its own trust store, point "
                    "it at the bundle in $SSL_CERT_FILE, or bind no secret or path rule to this host",
                    stream.peer_rejected_certificate() ? "rejected" : "hung up on seeing"));
    throw Refusal::failure(fmt::format("the client's TLS handshake with postern failed ({})", stream.failure()));
}

}  // namespace postern::proxy
