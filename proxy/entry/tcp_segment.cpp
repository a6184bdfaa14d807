#include "proxy/entry/tcp_segment.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/bytes.hpp"
#include "proxy/io/socket_address.hpp"
#include "proxy/io/wire_reader.hpp"

namespace postern::proxy {
namespace {

// A message with the one control record that names a packet's other address.
struct RawMessage {
    RawMessage(SocketAddress& peer, std::string& bytes)
        : part{bytes.data(), bytes.size()}, header{peer.get(), peer.size(), &part, 1, control.data(), control.size()} {}

    template <typename Info>
    void set_info(int level, int type, const Info& info) {
        cmsghdr* record = CMSG_FIRSTHDR(&header);
        *record = {CMSG_LEN(sizeof info), level, type};
        std::memcpy(CMSG_DATA(record), &info, sizeof info);
        header.msg_controllen = CMSG_SPACE(sizeof info);
    }

    std::optional<policy::IpAddress> destination() {
        const cmsghdr* record = CMSG_FIRSTHDR(&header);
        if (!record) return std::nullopt;
        const std::span<const std::uint8_t, sizeof(in6_pktinfo)> info(CMSG_DATA(record), sizeof(in6_pktinfo));
        if (record->cmsg_level == IPPROTO_IPV6) return policy::IpAddress::v6(info.first<16>());
        return policy::IpAddress::v4(info.subspan<offsetof(in_pktinfo, ipi_addr), 4>());
    }

    iovec part;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(in6_pktinfo))> control{};
    msghdr header;
};

// RFC 1071, over the segment and the pseudo-header, whose sum is the same in both families.
std::uint16_t tcp_checksum(const policy::IpAddress& from, const policy::IpAddress& to, std::string_view segment) {
    const auto summed = std::string(as_text(from.bytes())).append(as_text(to.bytes())).append(segment) + '\0';
    std::size_t sum = IPPROTO_TCP + segment.size();
    for (WireReader words(summed); words.rest().size() >= 2;) sum += words.number(2);
    while (sum > 0xffff) sum = (sum & 0xffffU) + (sum >> 16U);
    return htons(static_cast<std::uint16_t>(~sum));
}

tcphdr tcp_header_of(const std::string& segment) {
    tcphdr header{};
    segment.copy(reinterpret_cast<char*>(&header), sizeof header);
    return header;
}

}  // namespace

std::optional<TcpSegment> TcpSegment::receive(int raw_socket) {
    constexpr std::size_t longest_headers = 120;  // any data that came along is sent again after the handshake
    SocketAddress peer;
    std::string bytes(longest_headers, '\0');
    RawMessage message(peer, bytes);
    const auto size = ::recvmsg(raw_socket, &message.header, MSG_DONTWAIT);
    const auto from = ip_address_of(peer.get());
    const auto to = size > 0 ? message.destination() : std::nullopt;
    if (!from || !to) return std::nullopt;
    if (peer.family() == AF_INET) bytes.erase(0, (static_cast<std::size_t>(bytes[0]) & 0xfU) * 4);
    const auto header = tcp_header_of(bytes);
    bytes.resize(std::max(std::size_t{header.doff} * 4, sizeof header));
    return TcpSegment{{policy::Host(*from), ntohs(header.source)}, {policy::Host(*to), ntohs(header.dest)}, bytes};
}

TcpSegment TcpSegment::reset() const {
    const auto opening = tcp_header_of(bytes);
    tcphdr header{};
    header.source = opening.dest;
    header.dest = opening.source;
    header.ack_seq = htonl(ntohl(opening.seq) + 1);
    header.doff = sizeof header / 4;
    header.rst = 1;
    header.ack = 1;
    return {to, from, std::string(reinterpret_cast<const char*>(&header), sizeof header)};
}

void TcpSegment::send(int raw_socket) const {
    const auto& source = *from.host.address();
    const auto& target = *to.host.address();
    auto segment = bytes;
    std::uint16_t checksum = 0;
    std::memcpy(&segment[offsetof(tcphdr, check)], &checksum, sizeof checksum);
    checksum = tcp_checksum(source, target, segment);
    std::memcpy(&segment[offsetof(tcphdr, check)], &checksum, sizeof checksum);

    SocketAddress peer(target, 0);
    RawMessage message(peer, segment);
    if (source.is_v4()) {
        in_pktinfo info{};
        std::memcpy(&info.ipi_spec_dst, source.bytes().data(), sizeof info.ipi_spec_dst);
        message.set_info(IPPROTO_IP, IP_PKTINFO, info);
    } else {
        in6_pktinfo info{};
        std::memcpy(&info.ipi6_addr, source.bytes().data(), sizeof info.ipi6_addr);
        message.set_info(IPPROTO_IPV6, IPV6_PKTINFO, info);
    }
    ::sendmsg(raw_socket, &message.header, MSG_DONTWAIT);
}

}  // namespace postern::proxy
