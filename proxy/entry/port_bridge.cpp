#include "proxy/entry/port_bridge.hpp"

#include <fmt/core.h>

#include "proxy/connection/tunnel.hpp"
#include "proxy/route/route.hpp"
#include "proxy/route/traffic_record.hpp"

namespace postern::proxy {

Task<> serve_bridged(Connection& connection, PortBridge bridge) {
    connection.admit(bridge.client ? bridge.client : std::make_shared<Client>());
    const policy::Destination destination{*policy::Host::parse("localhost"), bridge.port};
    const policy::Verdict verdict{.allowed = true, .rule = fmt::format("--forward-port {}", bridge.port)};
    TrafficRecord record;
    record.client = bridge.client;
    record.verdict = &verdict;
    record.traffic = {.destination = &destination, .caller = connection.caller()};

    std::unique_ptr<Stream> origin;
    try {
        if (bridge.client) put_on_record(*bridge.client, record.traffic, verdict);
        const std::vector<policy::IpAddress> loopback{*policy::IpAddress::parse("127.0.0.1"),
                                                      *policy::IpAddress::parse("::1")};
        auto connecting = connect_to_any(connection.reactor(), loopback, bridge.port, bridge.open_socket);
        origin = co_await connecting;
    } catch (const Error& error) {
        record.close(Refusal::from(error));
    }
    if (!origin) {
        co_await close_after_output(connection, Closing::abruptly);
        co_return;
    }
    Tunnel tunnel(connection, std::move(origin), record,
                  bridge.client ? Tunnel::Inside::client : Tunnel::Inside::origin);
    co_await tunnel.run();
}

}  // namespace postern::proxy
