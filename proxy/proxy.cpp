#include "proxy/proxy.hpp"

#include "proxy/connection/connection.hpp"
#include "proxy/connection/listener.hpp"
#include "proxy/entry/dispatch.hpp"
#include "proxy/entry/handshake_gate.hpp"
#include "proxy/entry/name_server.hpp"
#include "proxy/entry/port_bridge.hpp"
#include "proxy/entry/proxy_port.hpp"

namespace postern::proxy {
namespace {

Connections::Serve serve_only(const std::shared_ptr<Client>& client, const ParentProxy* stands_for) {
    auto port = std::make_shared<ProxyPort>();
    port->gate = [client](std::string_view) { return Admission{client}; };
    port->stands_for = stands_for;
    return [client, port](Connection& connection) {
        connection.admit(client);
        connection.deadline().set(limits::idle_client_time);
        return serve_proxy_client(connection, port);
    };
}

Task<> serve_captured_client(Connection& connection, std::shared_ptr<Client> client, std::list<HandshakeGate>& gates) {
    Prepared prepared;
    for (HandshakeGate& gate : gates) {
        if (!prepared.route) prepared = gate.take(connection);
    }
    if (!prepared.route) prepared = Prepared::to(connection.services(), connection.local_address());
    if (const auto* proxy = connection.services().dialer.routing().proxy_at(prepared.route->destination))
        return serve_only(client, proxy)(connection);
    connection.admit(std::move(client));
    return dispatch(connection, Entry::captured, std::move(prepared));
}

}  // namespace

class ProxyState {
public:
    ProxyState(EventLoop& loop, ProxySettings settings)
        : reactor(loop.reactor()),
          services(loop, std::move(settings.load_trust), std::move(settings.routing), std::move(settings.own_ports)),
          allowed_ports(std::move(settings.allowed_ports)),
          connections(reactor, services) {}

    void listen(Fd socket, Connections::Serve serve) {
        listeners.emplace_back(reactor, std::move(socket), connections, std::move(serve));
    }

    void wind_down(Phase phase, std::function<void()> done) {
        for (HandshakeGate& gate : gates) gate.read_openings();
        for (Listener& listener : listeners) listener.stop();
        connections.wind_down(phase, std::move(done));
    }

    Reactor& reactor;
    Services services;
    std::vector<std::uint16_t> allowed_ports;
    std::list<HandshakeGate> gates;
    std::list<NameServer> name_servers;
    std::list<Listener> listeners;
    Connections connections;
};

Proxy::Proxy(EventLoop& loop, ProxySettings settings)
    : state_(std::make_unique<ProxyState>(loop, std::move(settings))) {}

Proxy::~Proxy() = default;

void Proxy::serve_proxy_port(Fd listener, ProxyPort port) {
    state_->listen(std::move(listener), [port = std::make_shared<ProxyPort>(std::move(port))](Connection& connection) {
        return serve_proxy_client(connection, port);
    });
}

void Proxy::serve_proxy_port(Fd listener, const std::shared_ptr<Client>& only_client) {
    state_->listen(std::move(listener), serve_only(only_client, nullptr));
}

void Proxy::serve_captured(Fd listener, std::shared_ptr<Client> client) {
    state_->listen(std::move(listener), [this, client = std::move(client)](Connection& connection) {
        return serve_captured_client(connection, client, state_->gates);
    });
}

void Proxy::serve_handshakes(Fd raw_socket, std::shared_ptr<Client> client) {
    state_->gates.emplace_back(state_->reactor, state_->services, std::move(raw_socket), std::move(client));
}

void Proxy::serve_lookups(Fd socket, std::shared_ptr<Client> client) {
    state_->name_servers.emplace_back(state_->reactor, state_->services, state_->connections, std::move(socket),
                                      std::move(client), state_->allowed_ports);
}

void Proxy::reach_own_servers(std::function<Fd(int family)> open_socket) {
    state_->services.open_inside = std::move(open_socket);
}

void Proxy::serve_port_bridge(Fd listener, std::uint16_t port, std::function<Fd(int family)> open_socket,
                              std::shared_ptr<Client> client) {
    if (const auto* proxy = state_->services.dialer.routing().proxy_at({*policy::Host::parse("localhost"), port});
        proxy && client) {
        state_->listen(std::move(listener), serve_only(client, proxy));
        return;
    }
    state_->listen(std::move(listener), [bridge = PortBridge{port, std::move(open_socket), std::move(client)}](
                                            Connection& connection) { return serve_bridged(connection, bridge); });
}

EventLoop::Subscription Proxy::serve_passing_bridge(Fd listener, std::uint16_t port,
                                                    std::function<Fd(int family)> open_socket) {
    return std::make_shared<Listener>(state_->reactor, std::move(listener), state_->connections,
                                      [bridge = PortBridge{port, std::move(open_socket)}](Connection& connection) {
                                          return serve_bridged(connection, bridge);
                                      });
}

void Proxy::prepare_tls() {
    state_->services.tls.prepare();
}

void Proxy::disconnect(const Client& client) {
    state_->connections.close_all_of(client);
}

void Proxy::drain(std::function<void()> drained) {
    state_->wind_down(Phase::draining, std::move(drained));
}

void Proxy::finish(std::function<void()> finished) {
    state_->wind_down(Phase::finishing, std::move(finished));
}

std::size_t Proxy::open_connections() const {
    return state_->connections.size();
}

}  // namespace postern::proxy
