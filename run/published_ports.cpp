#include "run/published_ports.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <set>

#include "base/error.hpp"

namespace postern::run {
namespace {

// Empty, with errno set, on failure.
template <typename Address>
Fd listener_at(int family, const Address& address) {
    auto listener = outside_socket(family);
    const int yes = 1;
    if (!listener || ::setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) < 0 ||
        ::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) < 0 ||
        ::listen(listener.get(), SOMAXCONN) < 0) {
        return {};
    }
    return listener;
}

}  // namespace

std::vector<launcher::ForwardedPort> listen_on_loopback(const std::vector<std::uint16_t>& ports) {
    std::vector<launcher::ForwardedPort> listeners;
    for (const auto port : std::set(ports.begin(), ports.end())) {
        const auto problem = fmt::format("--publish-port {0}: cannot listen on this machine's port {0}", port);
        auto ipv4 = listener_at(AF_INET, sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}});
        if (!ipv4) throw_errno(problem);
        listeners.push_back({port, std::move(ipv4)});
        auto ipv6 = listener_at(AF_INET6, sockaddr_in6{AF_INET6, htons(port), 0, in6addr_loopback});
        if (!ipv6 && errno == EADDRINUSE) throw_errno(problem);
        if (ipv6) listeners.push_back({port, std::move(ipv6)});
    }
    return listeners;
}

Fd outside_socket(int family) {
    return Fd(::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

}  // namespace postern::run
