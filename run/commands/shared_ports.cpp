#include "run/commands/shared_ports.hpp"

#include <arpa/nameser.h>
#include <linux/netlink.h>
#include <sys/socket.h>

#include "base/limits.hpp"
#include "launcher/kernel/listening_ports.hpp"
#include "run/serving.hpp"

namespace postern::run {

proxy::EventLoop::Subscription SharedPorts::add(std::shared_ptr<const launcher::SocketSource> sockets, bool shares) {
    auto network = std::make_shared<Network>(Network{std::move(sockets)});
    if (shares) {
        network->socket_table = network->sockets->open(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG);
        network->own_ports = launcher::listening_ports(network->socket_table);
        network->own_ports.insert(NS_DEFAULTPORT);  // opened late, and each fence answers by its own policy
        // The proxy's port is always there. Without it the list is wrong, and the port might be shared later.
        if (!network->own_ports.contains(launcher::inside_proxy_port)) network->socket_table.reset();
    }
    networks_.push_back(network);
    refresh(network.get());
    return network;
}

// The kernel has no event for a new listener.
void SharedPorts::refresh(const Network* newcomer) {
    std::erase_if(networks_, [](const auto& network) { return network.expired(); });
    Servers servers;
    for (const auto& each : networks_) {
        const auto network = each.lock();
        if (!network->socket_table || network.get() == newcomer) continue;
        std::size_t count = 0;
        for (const auto port : launcher::listening_ports(network->socket_table)) {
            const auto mirror = network->mirrors.find(port);
            const bool is_mirror = mirror != network->mirrors.end() && !mirror->second.listeners.empty();
            if (!is_mirror && !network->own_ports.contains(port) && count++ < limits::shared_ports)
                servers.emplace(port, network->sockets);
        }
    }
    for (const auto& network : networks_) mirror(*network.lock(), servers);
    constexpr std::size_t networks_in_an_interval = 16;
    const auto rounds = static_cast<int>(1 + networks_.size() / networks_in_an_interval);
    if (networks_.size() > 1) next_look_ = loop_->after(limits::shared_ports_interval * rounds, [this] { refresh(); });
}

void SharedPorts::mirror(Network& network, const Servers& servers) {
    std::erase_if(network.mirrors, [&](const auto& mirror) {
        const auto server = servers.find(mirror.first);
        return server == servers.end() || server->second != mirror.second.server.lock();
    });
    const auto open_here = [&](int family) { return network.sockets->open(family, SOCK_STREAM); };
    for (const auto& [port, server] : servers) {
        if (server == network.sockets || network.mirrors.contains(port)) continue;
        auto& mirror = network.mirrors[port] = {server};
        const auto open_there = [there = mirror.server](int family) {
            const auto sockets = there.lock();
            return sockets ? sockets->open(family, SOCK_STREAM) : Fd();
        };
        for (auto& listener : loopback_listeners(port, open_here))  // none if the port is taken here
            mirror.listeners.push_back(bridges_.serve_passing_bridge(std::move(listener), port, open_there));
    }
}

}  // namespace postern::run
