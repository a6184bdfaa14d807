#include "proxy/entry/handshake_gate.hpp"

#include "base/limits.hpp"
#include "proxy/io/socket_address.hpp"
#include "proxy/io/wakeup.hpp"
#include "proxy/route/traffic_record.hpp"

namespace postern::proxy {

struct HandshakeGate::Attempt {
    Attempt(HandshakeGate& gate, TcpSegment segment)
        : opening(std::move(segment)),
          prepared(Prepared::to(gate.services_, opening.to)),
          end(gate.reactor_, [this, &gate] { gate.attempts_.erase({opening.from, opening.to}); }) {}

    TcpSegment opening;
    Prepared prepared;
    bool is_let_in = false;
    audit::Caller caller;
    TrafficRecord record;
    Deferred end;
    Task<> task;
};

HandshakeGate::HandshakeGate(Reactor& reactor, Services& services, Fd raw_socket, std::shared_ptr<Client> client)
    : reactor_(reactor), services_(services), watch_(reactor, std::move(raw_socket)), client_(std::move(client)) {
    await_openings();
}

HandshakeGate::~HandshakeGate() = default;

void HandshakeGate::await_openings() {
    watch_.when(Ready::to_read, [this] {
        read_openings();
        await_openings();
    });
}

void HandshakeGate::read_openings() {
    for (std::size_t count = 0; count < limits::openings_in_a_turn; ++count) {
        auto opening = TcpSegment::receive(watch_.get());
        if (!opening) return;
        begin(std::move(*opening));
    }
}

void HandshakeGate::begin(TcpSegment opening) {
    const Ends ends{opening.from, opening.to};
    if (const auto known = attempts_.find(ends); known != attempts_.end()) {
        Attempt& attempt = *known->second;
        attempt.opening = std::move(opening);
        if (attempt.is_let_in) attempt.opening.send(watch_.get());
        return;
    }
    // Past the limit it is dropped, and the client sends it again.
    if (attempts_.size() >= limits::connections) return;
    Attempt& attempt = *(attempts_[ends] = std::make_unique<Attempt>(*this, std::move(opening)));
    attempt.task = answer(attempt);
    attempt.task.start([&attempt] { attempt.end.after_this_event(); });
}

Task<> HandshakeGate::answer(Attempt& attempt) {
    try {
        if (!services_.dialer.routing().proxy_at(attempt.prepared.route->destination)) co_await prepare(attempt);
    } catch (const Error& error) {
        attempt.record.close(Refusal::from(error));
        attempt.opening.reset().send(watch_.get());
        co_return;
    }
    attempt.is_let_in = true;
    attempt.opening.send(watch_.get());
    // take() ends this, unless the client has given up meanwhile.
    Wakeup wakeup(reactor_);
    Deadline abandoned(reactor_, [&] { wakeup.ring(); });
    abandoned.set(limits::let_in_time);
    co_await wakeup.rings();
}

Task<> HandshakeGate::prepare(Attempt& attempt) {
    Route& route = *attempt.prepared.route;
    const auto end_at = [](const policy::Destination& end) {
        return SocketAddress(*end.host.address(), end.port).storage();
    };
    attempt.caller = {client_->find_process, ConnectionEnds{end_at(attempt.opening.from), end_at(attempt.opening.to)}};
    attempt.record.client = client_;
    attempt.record.verdict = &route.verdict;
    attempt.record.traffic = {.destination = &route.destination, .caller = &attempt.caller};
    attempt.record.unfinished = TrafficRecord::never_connected;
    co_await authorize(reactor_, *client_, route, &attempt.caller);
    if (!route.verdict.may_be_opaque) co_return;  // only HTTP is possible there, and each request finds its own origin
    put_on_record(*client_, attempt.record.traffic, route.verdict);
    Dialed dialed = co_await services_.dialer.dial_tunnel(route);
    attempt.prepared.origin = std::move(dialed.stream);
}

Prepared HandshakeGate::take(const Connection& connection) {
    if (attempts_.empty()) return {};
    auto peer = SocketAddress::peer_of(connection.stream().socket().watch().get());
    const policy::Destination client{policy::Host(ip_address_of(peer.get()).value()), peer.port()};
    const auto found = attempts_.find({client, connection.local_address()});
    if (found == attempts_.end() || !found->second->is_let_in) return {};
    found->second->record.dismiss();
    auto prepared = std::move(found->second->prepared);
    attempts_.erase(found);
    return prepared;
}

}  // namespace postern::proxy
