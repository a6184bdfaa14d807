#include "launcher/kernel/netlink.hpp"

#include <linux/netlink.h>
#include <sys/socket.h>

#include <cerrno>

namespace postern::launcher {

std::string netlink_attribute(std::uint16_t type, std::string_view payload) {
    auto bytes = bytes_of(nlattr{static_cast<std::uint16_t>(sizeof(nlattr) + payload.size()), type}).append(payload);
    bytes.resize(NLMSG_ALIGN(bytes.size()));
    return bytes;
}

std::string netlink_message(std::uint16_t type, std::uint16_t flags, std::string_view payload) {
    const nlmsghdr header{static_cast<std::uint32_t>(sizeof(nlmsghdr) + payload.size()), type,
                          static_cast<std::uint16_t>(flags | NLM_F_REQUEST)};
    return bytes_of(header).append(payload);
}

Netlink::Netlink(int protocol) : socket_(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol)) {}

// The kernel works inside send(), and as no acknowledgement is asked for, it answers only to refuse.
bool Netlink::request(std::string_view messages) const {
    if (::send(socket_.get(), messages.data(), messages.size(), 0) < 0) return false;
    struct {
        nlmsghdr header;
        int error;
    } reply{};
    int refusal = 0;
    while (::recv(socket_.get(), &reply, sizeof reply, MSG_DONTWAIT) > 0)
        if (refusal == 0 && reply.header.nlmsg_type == NLMSG_ERROR) refusal = -reply.error;
    errno = refusal;
    return refusal == 0;
}

}  // namespace postern::launcher
