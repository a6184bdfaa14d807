#include "proxy/io/socket_address.hpp"

#include <netinet/in.h>

#include <cstring>

#include "base/error.hpp"

namespace postern::proxy {

SocketAddress::SocketAddress(const policy::IpAddress& address, std::uint16_t port) {
    const auto bytes = address.bytes();
    if (address.is_v4()) {
        sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(port)};
        std::memcpy(&v4.sin_addr, bytes.data(), sizeof v4.sin_addr);
        std::memcpy(&storage_, &v4, size_ = sizeof v4);
    } else {
        sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(port)};
        std::memcpy(&v6.sin6_addr, bytes.data(), sizeof v6.sin6_addr);
        std::memcpy(&storage_, &v6, size_ = sizeof v6);
    }
}

SocketAddress SocketAddress::local_of(int socket) {
    SocketAddress address;
    checked(::getsockname(socket, address.get(), &address.size()), "getsockname");
    return address;
}

// getpeername() would fail once the peer has reset the connection. This option wants the address's exact size.
SocketAddress SocketAddress::peer_of(int socket) {
    SocketAddress address = local_of(socket);
    checked(::getsockopt(socket, SOL_SOCKET, SO_PEERNAME, address.get(), &address.size()), "SO_PEERNAME");
    return address;
}

std::uint16_t SocketAddress::port() const {
    sockaddr_in start{};  // both families have the port in the same place
    std::memcpy(&start, &storage_, sizeof start);
    return ntohs(start.sin_port);
}

std::optional<policy::IpAddress> ip_address_of(const sockaddr* address) {
    if (address && address->sa_family == AF_INET) {
        std::array<std::uint8_t, 4> bytes{};
        std::memcpy(bytes.data(), &reinterpret_cast<const sockaddr_in*>(address)->sin_addr, bytes.size());
        return policy::IpAddress::v4(bytes);
    }
    if (address && address->sa_family == AF_INET6) {
        return policy::IpAddress::v6(reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr.s6_addr);
    }
    return std::nullopt;
}

}  // namespace postern::proxy
