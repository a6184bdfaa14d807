#include "launcher/kernel/handshakes.hpp"

#include <linux/filter.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cstddef>
#include <cstdint>

// With socket filters, since nftables' own queue is a module that some kernels lack.
namespace postern::launcher {
namespace {

constexpr std::uint32_t whole_packet = 0xffffffff;
constexpr std::uint32_t segment_flags_offset = 13;

template <typename Value>
bool set_socket_option(const Fd& socket, int level, int option, const Value& value) {
    return ::setsockopt(socket.get(), level, option, &value, sizeof value) == 0;
}

// The socket gets just the diverted segments, or all the others. Only a raw IPv4 socket sees the IP header first.
bool filter_segments(const Fd& socket, int family, bool gets_diverted) {
    const bool is_ipv4 = family == AF_INET;
    const auto target = SKF_NET_OFF + static_cast<int>(is_ipv4 ? offsetof(iphdr, daddr) : offsetof(ip6_hdr, ip6_dst));
    const std::uint32_t loopback_start = is_ipv4 ? IN_LOOPBACKNET : 0;
    const sock_filter find_segment =
        is_ipv4 && gets_diverted ? sock_filter{BPF_LDX | BPF_B | BPF_MSH} : sock_filter{BPF_LDX | BPF_IMM};
    // Each jump that is taken leads to the last line.
    auto program = std::to_array<sock_filter>({
        find_segment,
        {BPF_LD | BPF_B | BPF_IND, 0, 0, segment_flags_offset},
        {BPF_ALU | BPF_AND | BPF_K, 0, 0, TH_SYN | TH_ACK},
        {BPF_JMP | BPF_JEQ | BPF_K, 0, 8, TH_SYN},
        {BPF_LD | BPF_H | BPF_IND, 0, 0, offsetof(tcphdr, dest)},
        {BPF_JMP | BPF_JEQ | BPF_K, 6, 0, 443},
        {BPF_JMP | BPF_JEQ | BPF_K, 5, 0, 80},
        {BPF_LD | BPF_B | BPF_ABS, 0, 0, static_cast<std::uint32_t>(target)},
        {BPF_JMP | BPF_JEQ | BPF_K, 3, 0, loopback_start},
        {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(SKF_AD_OFF + SKF_AD_MARK)},
        {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0},
        {BPF_RET | BPF_K, 0, 0, gets_diverted ? whole_packet : 0},
        {BPF_RET | BPF_K, 0, 0, gets_diverted ? 0 : whole_packet},
    });
    const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
    return set_socket_option(socket, SOL_SOCKET, SO_ATTACH_FILTER, filter);
}

}  // namespace

Fd divert_handshakes(const Fd& listener, int family) {
    constexpr int room_for_a_burst = 4 << 20;
    Fd raw(::socket(family, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, IPPROTO_TCP));
    const bool works = raw && set_socket_option(raw, SOL_SOCKET, SO_MARK, 1) &&
                       set_socket_option(raw, SOL_SOCKET, SO_RCVBUF, room_for_a_burst) &&
                       (family == AF_INET ? set_socket_option(raw, SOL_IP, IP_PKTINFO, 1)
                                          : set_socket_option(raw, SOL_IPV6, IPV6_RECVPKTINFO, 1) &&
                                                set_socket_option(raw, SOL_IPV6, IPV6_FREEBIND, 1)) &&
                       filter_segments(raw, family, true) && filter_segments(listener, family, false);
    return works ? std::move(raw) : Fd();
}

}  // namespace postern::launcher
