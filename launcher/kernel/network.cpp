#include "launcher/kernel/network.hpp"

#include <arpa/inet.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/socket.h>

#include "base/kernel_files.hpp"
#include "launcher/fence.hpp"
#include "launcher/kernel/nftables.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {
namespace {

constexpr int loopback_index = 1;
constexpr std::uint16_t capture_port = inside_proxy_port + 1;

std::string address_bytes(int family, const char* ipv4, const char* ipv6) {
    std::string bytes(family == AF_INET ? sizeof(in_addr) : sizeof(in6_addr), '\0');
    ::inet_pton(family, family == AF_INET ? ipv4 : ipv6, bytes.data());
    return bytes;
}

// With AI_ADDRCONFIG, getaddrinfo() finds nothing in a family whose only address is the usual loopback one.
std::string add_second_address(int family) {
    const auto address = address_bytes(family, "127.0.0.2", "fd00:706f:7374::2");
    const ifaddrmsg header{static_cast<std::uint8_t>(family), static_cast<std::uint8_t>(address.size() * 8),
                           IFA_F_NODAD, RT_SCOPE_HOST, loopback_index};
    return netlink_message(RTM_NEWADDR, NLM_F_CREATE, bytes_of(header) + netlink_attribute(IFA_LOCAL, address));
}

// ip route add local default dev lo src LOOPBACK
std::string route_all_to_loopback(int family) {
    const rtmsg header{
        static_cast<std::uint8_t>(family), 0, 0, 0, RT_TABLE_LOCAL, RTPROT_BOOT, RT_SCOPE_HOST, RTN_LOCAL};
    return netlink_message(RTM_NEWROUTE, NLM_F_CREATE,
                           bytes_of(header) + netlink_attribute(RTA_OIF, bytes_of(loopback_index)) +
                               netlink_attribute(RTA_PREFSRC, address_bytes(family, "127.0.0.1", "::1")));
}

}  // namespace

Network::Network() : routes_(NETLINK_ROUTE), filters_(NETLINK_NETFILTER) {
    const ifinfomsg up{.ifi_index = loopback_index, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    require(routes_.request(netlink_message(RTM_NEWLINK, 0, bytes_of(up))), FenceStep::namespaces,
            "cannot bring up loopback in the network namespace");
    // Root has no capabilities here, and its servers should still get port 80.
    write_kernel_file("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
}

Fd Network::capture(int family) const {
    Fd listener = loopback_socket(family, SOCK_STREAM, capture_port);
    const int on = 1;
    const bool works = listener && ::setsockopt(listener.get(), SOL_IP, IP_TRANSPARENT, &on, sizeof on) == 0 &&
                       filters_.request(capture_rules(family, capture_port)) &&
                       routes_.request(route_all_to_loopback(family) + add_second_address(family));
    return works ? std::move(listener) : Fd();
}

Fd loopback_socket(int family, int type, std::uint16_t port) {
    const auto address = family == AF_INET ? bytes_of(sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}})
                                           : bytes_of(sockaddr_in6{AF_INET6, htons(port), 0, in6addr_loopback});
    Fd socket(::socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const bool ready = socket &&
                       ::bind(socket.get(), reinterpret_cast<const sockaddr*>(address.data()),
                              static_cast<socklen_t>(address.size())) == 0 &&
                       (type != SOCK_STREAM || ::listen(socket.get(), SOMAXCONN) == 0);
    return ready ? std::move(socket) : Fd();
}

}  // namespace postern::launcher
