#include "gateway/server/listening.hpp"

#include <netinet/in.h>

#include "base/error.hpp"
#include "proxy/io/socket_address.hpp"

namespace postern::gateway {

std::vector<Fd> listen_on(const policy::Destination& address, std::size_t count) {
    const auto failure = "cannot listen on " + address.text();
    proxy::SocketAddress place(*address.host.address(), address.port);
    std::vector<Fd> sockets;
    while (sockets.size() < count) {
        Fd socket(checked(::socket(place.family(), SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), failure));
        const auto set = [&](int level, int option, int value) {
            checked(::setsockopt(socket.get(), level, option, &value, sizeof value), failure);
        };
        set(SOL_SOCKET, SO_REUSEADDR, 1);
        if (place.family() == AF_INET6) set(IPPROTO_IPV6, IPV6_V6ONLY, 0);
        // The first binds without sharing, so that a second gateway fails instead of taking half the traffic.
        set(SOL_SOCKET, SO_REUSEPORT, sockets.empty() ? 0 : 1);
        checked(::bind(socket.get(), place.get(), place.size()), failure);
        set(SOL_SOCKET, SO_REUSEPORT, count > 1 ? 1 : 0);
        checked(::listen(socket.get(), SOMAXCONN), failure);
        sockets.push_back(std::move(socket));
    }
    return sockets;
}

}  // namespace postern::gateway
