#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <optional>

#include "policy/ip_address.hpp"

namespace postern::proxy {

class SocketAddress {
public:
    SocketAddress() = default;
    SocketAddress(const policy::IpAddress& address, std::uint16_t port);

    static SocketAddress local_of(int socket);
    static SocketAddress peer_of(int socket);

    int family() const { return storage_.ss_family; }
    std::uint16_t port() const;
    sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage_); }
    const sockaddr_storage& storage() const { return storage_; }
    socklen_t& size() { return size_; }

private:
    sockaddr_storage storage_{};
    socklen_t size_ = sizeof storage_;
};

// Nothing for a family other than IPv4 and IPv6.
std::optional<policy::IpAddress> ip_address_of(const sockaddr* address);

}  // namespace postern::proxy
