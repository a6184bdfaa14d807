#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "launcher/init/socket_source.hpp"
#include "proxy/proxy.hpp"

namespace postern::run {

// Each fence has a network of its own. This makes the servers of one answer on the others' localhost too.
class SharedPorts {
public:
    explicit SharedPorts(proxy::EventLoop& loop) : loop_(&loop), bridges_(loop, {}) {}

    // Before the fence's command starts: what listens there now is postern's own, and is never shared. A fence that
    // does not share reaches the others' servers all the same. It takes part for as long as the result is kept.
    [[nodiscard]] proxy::EventLoop::Subscription add(std::shared_ptr<const launcher::SocketSource> sockets,
                                                     bool shares);

private:
    struct Mirror {
        std::weak_ptr<const launcher::SocketSource> server;
        std::vector<proxy::EventLoop::Subscription> listeners;
    };

    struct Network {
        std::shared_ptr<const launcher::SocketSource> sockets;
        Fd socket_table;  // empty unless it shares
        std::set<std::uint16_t> own_ports;
        std::map<std::uint16_t, Mirror> mirrors;
    };

    using Servers = std::map<std::uint16_t, std::shared_ptr<const launcher::SocketSource>>;

    void refresh(const Network* newcomer = nullptr);
    void mirror(Network& network, const Servers& servers);

    proxy::EventLoop* loop_;
    proxy::Proxy bridges_;
    std::vector<std::weak_ptr<Network>> networks_;
    proxy::EventLoop::Subscription next_look_;
};

}  // namespace postern::run
