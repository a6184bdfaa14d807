#include "launcher/kernel/socket_owner.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "base/handle.hpp"
#include "base/limits.hpp"

namespace postern::launcher {
namespace {

void copy_socket_end(const sockaddr_storage& end, void* address, __be16& port) {
    if (end.ss_family == AF_INET) {
        const auto& ipv4 = reinterpret_cast<const sockaddr_in&>(end);
        std::memcpy(address, &ipv4.sin_addr, sizeof ipv4.sin_addr);
        port = ipv4.sin_port;
    } else {
        const auto& ipv6 = reinterpret_cast<const sockaddr_in6&>(end);
        std::memcpy(address, &ipv6.sin6_addr, sizeof ipv6.sin6_addr);
        port = ipv6.sin6_port;
    }
}

// 0 if no descriptor is left for the socket. The kernel has answered by the time that send() returns.
std::uint32_t client_socket_inode(const Fd& table, const ConnectionEnds& ends) {
    struct {
        nlmsghdr head;
        inet_diag_req_v2 body;
    } request{};
    request.head = {.nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST};
    request.body.sdiag_family = static_cast<std::uint8_t>(ends.client.ss_family);
    request.body.sdiag_protocol = ends.is_udp ? IPPROTO_UDP : IPPROTO_TCP;
    auto& id = request.body.id;
    id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
    // For UDP, the kernel takes the ends of a packet that the socket would receive.
    copy_socket_end(ends.is_udp ? ends.server : ends.client, &id.idiag_src, id.idiag_sport);
    copy_socket_end(ends.is_udp ? ends.client : ends.server, &id.idiag_dst, id.idiag_dport);
    struct {
        nlmsghdr head;
        inet_diag_msg body;
    } reply{};
    const bool answered = ::send(table.get(), &request, sizeof request, MSG_DONTWAIT) > 0 &&
                          ::recv(table.get(), &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply;
    return answered && reply.head.nlmsg_type == SOCK_DIAG_BY_FAMILY ? reply.body.idiag_inode : 0;
}

// The highest first: the newest process or descriptor is the likeliest.
std::vector<int> numbered_entries(const Fd& parent, const std::string& name) {
    Fd descriptor(::openat(parent.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    const Handle<DIR, ::closedir> folder(descriptor ? ::fdopendir(descriptor.get()) : nullptr);
    if (!folder) return {};
    descriptor.release();
    std::vector<int> numbers;
    while (const dirent* entry = ::readdir(folder.get())) {
        const std::string_view text(static_cast<const char*>(entry->d_name));
        int number = 0;
        if (std::from_chars(text.begin(), text.end(), number).ec == std::errc()) numbers.push_back(number);
        if (numbers.size() == limits::process_descriptors_searched) break;
    }
    std::ranges::reverse(numbers);
    return numbers;
}

bool links_to(const Fd& folder, const std::string& link, std::string_view target) {
    std::array<char, 32> text{};
    const auto size = ::readlinkat(folder.get(), link.c_str(), text.data(), text.size());
    return size > 0 && std::string_view(text.data(), static_cast<std::size_t>(size)) == target;
}

}  // namespace

std::optional<ProcessInfo> find_socket_owner(const Fd& processes, const Fd& socket_table, const ConnectionEnds& ends) {
    const auto inode = client_socket_inode(socket_table, ends);
    if (inode == 0) return std::nullopt;
    const auto target = fmt::format("socket:[{}]", inode);
    std::size_t searched = 0;
    for (const pid_t process : numbered_entries(processes, ".")) {
        if (process == 1) break;  // postern's own, which may have borrowed the socket
        for (const int descriptor : numbered_entries(processes, fmt::format("{}/fd", process))) {
            if (links_to(processes, fmt::format("{}/fd/{}", process, descriptor), target))
                return read_process(processes.get(), process);
            if (++searched == limits::process_descriptors_searched) return std::nullopt;
        }
    }
    return std::nullopt;
}

}  // namespace postern::launcher
