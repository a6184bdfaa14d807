#include "run/serving.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <set>

#include "base/error.hpp"
#include "launcher/init/socket_source.hpp"

namespace postern::run {
namespace {

// A non-blocking TCP socket in this machine's network. Empty if none can be had.
Fd outside_socket(int family) {
    return Fd(::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

// Empty, with errno set, on failure.
template <typename Address>
Fd listening_at(Fd listener, const Address& address) {
    const int yes = 1;
    if (!listener || ::setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) < 0 ||
        ::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) < 0 ||
        ::listen(listener.get(), SOMAXCONN) < 0) {
        return {};
    }
    return listener;
}

}  // namespace

std::vector<Fd> loopback_listeners(std::uint16_t port, const std::function<Fd(int family)>& open_socket) {
    std::vector<Fd> listeners;
    auto ipv4 = listening_at(open_socket(AF_INET), sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}});
    if (!ipv4) return listeners;
    auto ipv6 = listening_at(open_socket(AF_INET6), sockaddr_in6{AF_INET6, htons(port), 0, in6addr_loopback});
    if (!ipv6 && errno == EADDRINUSE) return listeners;
    listeners.push_back(std::move(ipv4));
    if (ipv6) listeners.push_back(std::move(ipv6));
    return listeners;
}

std::vector<launcher::ForwardedPort> listen_on_loopback(const std::vector<std::uint16_t>& ports) {
    std::vector<launcher::ForwardedPort> published;
    for (const auto port : std::set(ports.begin(), ports.end())) {
        const auto problem = fmt::format("--publish-port {0}: cannot listen on this machine's port {0}", port);
        auto listeners = loopback_listeners(port, outside_socket);
        if (listeners.empty()) throw_errno(problem);
        for (auto& listener : listeners) published.push_back({port, std::move(listener)});
    }
    return published;
}

void serve_fence(proxy::Proxy& proxy, launcher::Fence& fence, launcher::InsideSockets inside,
                 std::vector<launcher::ForwardedPort> published, const std::shared_ptr<proxy::Client>& client) {
    // Only the command can reach this port, so it needs no password.
    proxy.serve_proxy_port(std::move(inside.proxy), client);
    for (auto& listener : inside.captured) proxy.serve_captured(std::move(listener), client);
    for (auto& socket : inside.handshakes) proxy.serve_handshakes(std::move(socket), client);
    if (inside.lookups) proxy.serve_lookups(std::move(inside.lookups), client);
    for (auto& [port, listener] : inside.forwarded) {
        proxy.serve_port_bridge(std::move(listener), port, outside_socket, client);
    }
    const auto inside_socket = [&fence](int family) { return fence.sockets().open(family, SOCK_STREAM); };
    proxy.reach_own_servers(inside_socket);
    for (auto& [port, listener] : published) proxy.serve_port_bridge(std::move(listener), port, inside_socket, nullptr);
}

proxy::EventLoop::Subscription warm_up_tls(proxy::EventLoop& loop, proxy::Proxy& proxy, const WayOut& way) {
    // Longer than `true` lives, and shorter than a TLS client takes to load.
    constexpr std::chrono::milliseconds delay{2};
    if (!way.authority) return {};
    return loop.after(delay, [&proxy, &way] {
        proxy.prepare_tls();
        if (way.likely_host) way.authority->leaf_for(*way.likely_host);
    });
}

void await_leftovers(proxy::EventLoop& loop, proxy::Proxy& proxy) {
    proxy.finish([&loop] { loop.stop(); });
    loop.run();
}

}  // namespace postern::run
