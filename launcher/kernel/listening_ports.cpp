#include "launcher/kernel/listening_ports.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "launcher/kernel/netlink.hpp"

namespace postern::launcher {
namespace {

bool answers_localhost(const inet_diag_msg& socket) {
    const auto& address = socket.id.idiag_src;
    if (socket.idiag_family == AF_INET) return address[0] == INADDR_ANY || address[0] == htonl(INADDR_LOOPBACK);
    const bool is_mapped = address[2] == htonl(0xffff) && address[3] == htonl(INADDR_LOOPBACK);
    return address[0] == 0 && address[1] == 0 && (is_mapped || (address[2] == 0 && ntohl(address[3]) <= 1));
}

// Returns false at the end of the table.
bool add_ports(std::string_view messages, std::set<std::uint16_t>& ports) {
    for (nlmsghdr header{}; messages.size() >= sizeof header; messages.remove_prefix(header.nlmsg_len)) {
        std::memcpy(&header, messages.data(), sizeof header);
        inet_diag_msg socket{};
        if (header.nlmsg_type != SOCK_DIAG_BY_FAMILY || header.nlmsg_len > messages.size() ||
            header.nlmsg_len < sizeof header + sizeof socket)
            return false;
        std::memcpy(&socket, &messages[sizeof header], sizeof socket);
        if (answers_localhost(socket)) ports.insert(ntohs(socket.id.idiag_sport));
    }
    return true;
}

}  // namespace

std::set<std::uint16_t> listening_ports(const Fd& socket_table) {
    std::set<std::uint16_t> ports;
    std::array<char, 8192> block{};
    for (const auto family : std::to_array<std::uint8_t>({AF_INET, AF_INET6})) {
        const inet_diag_req_v2 request{
            .sdiag_family = family, .sdiag_protocol = IPPROTO_TCP, .idiag_states = 1U << TCP_LISTEN};
        const auto message = netlink_message(SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, bytes_of(request));
        for (bool goes_on = ::send(socket_table.get(), message.data(), message.size(), 0) > 0; goes_on;) {
            const auto size = ::recv(socket_table.get(), block.data(), block.size(), MSG_DONTWAIT);
            goes_on = size > 0 && add_ports({block.data(), static_cast<std::size_t>(size)}, ports);
        }
    }
    return ports;
}

}  // namespace postern::launcher
