#include "launcher/doctor/probe.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <net/if.h>
#include <netdb.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <string>

#include "base/files.hpp"
#include "base/handle.hpp"
#include "launcher/fence.hpp"
#include "launcher/kernel/capabilities.hpp"

namespace postern::launcher {
namespace {

class Checklist {
public:
    bool check(bool holds, std::string_view claim) {
        failures_ += holds ? 0 : 1;
        print(holds ? "ok  " : "FAIL", claim);
        return holds;
    }

    static void print(std::string_view mark, std::string_view text) {
        write_all(STDOUT_FILENO, fmt::format("{}  {}\n", mark, text), "the output");
    }

    int failures() const { return failures_; }

private:
    int failures_ = 0;
};

template <typename Address>
Fd connected_to(const Address& address, int family, int type = SOCK_STREAM) {
    Fd socket(::socket(family, type | SOCK_CLOEXEC, 0));
    const timeval timeout{10, 0};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
        ::setsockopt(socket.get(), SOL_SOCKET, option, &timeout, sizeof timeout);
    if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
    return socket;
}

Fd connected_to_loopback(std::uint16_t port) {
    return connected_to(sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}, AF_INET);
}

bool proxy_answers(std::uint16_t port, std::string_view status) {
    const Fd proxy = connected_to_loopback(inside_proxy_port);
    const auto request = fmt::format("CONNECT 127.0.0.1:{0} HTTP/1.1\r\nHost: 127.0.0.1:{0}\r\n\r\n", port);
    std::array<char, 12> reply{};
    return ::send(proxy.get(), request.data(), request.size(), MSG_NOSIGNAL) > 0 &&
           ::recv(proxy.get(), reply.data(), reply.size(), MSG_WAITALL) > 0 &&
           std::string_view(reply.data(), reply.size()).ends_with(status);
}

bool has_only_loopback() {
    const Handle<struct if_nameindex, if_freenameindex> devices(::if_nameindex());
    const Fd socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    // Some kernels put dormant tunnel devices in every namespace.
    for (const auto* device = devices.get(); device && device->if_name; ++device) {
        ifreq request{};
        std::string_view(device->if_name).copy(request.ifr_name, IFNAMSIZ - 1);
        if (::ioctl(socket.get(), SIOCGIFFLAGS, &request) != 0) return false;
        if ((request.ifr_flags & IFF_UP) && !(request.ifr_flags & IFF_LOOPBACK)) return false;
    }
    return devices != nullptr;
}

void probe_capture(Checklist& list) {
    const addrinfo hints{.ai_family = AF_INET};
    addrinfo* found = nullptr;
    const bool answered = ::getaddrinfo("doctor.test", "443", &hints, &found) == 0;
    const Handle<addrinfo, freeaddrinfo> own(found);
    if (!list.check(answered, "a name is looked up inside the fence, with no outside resolver")) return;
    const auto& stand_in = *reinterpret_cast<const sockaddr_in*>(found->ai_addr);
    const bool captured = static_cast<bool>(connected_to(stand_in, AF_INET));
    if (!captured && errno == ENETUNREACH) {
        Checklist::print("note", "without nftables' tproxy, clients must use the proxy variables");
        return;
    }
    list.check(captured, "a client that ignores the proxy variables reaches the proxy");
    list.check(::send(connected_to(stand_in, AF_INET, SOCK_DGRAM).get(), "", 1, 0) < 0, "UDP fails at once");
}

void probe_network(Checklist& list, const ProbeSetting& setting) {
    list.check(proxy_answers(setting.allowed_port, "200"), "an allowed address is reached through the proxy");
    list.check(proxy_answers(setting.unlisted_port, "403"), "an unlisted one is refused with 403");
    const bool apart =
        list.check(!connected_to_loopback(setting.unlisted_port), "this machine's ports are out of reach");
    // Only then is it certain that the next checks send nothing out.
    if (list.check(has_only_loopback(), "the only network device is loopback") && apart) probe_capture(list);
}

void probe_unix_sockets(Checklist& list) {
    list.check(!connected_to(unix_address(probe_layout::outside_socket), AF_UNIX),
               "a Unix socket made outside is out of reach");
    const Fd server(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (!server) {
        Checklist::print("note",
                         "with neither Landlock 9 nor a seccomp listener, Unix sockets made inside are refused");
        return;
    }
    const auto address = unix_address("inside.sock");
    list.check(::bind(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
                   ::listen(server.get(), 1) == 0 && connected_to(address, AF_UNIX),
               "one made inside works");
}

// 0 if it opens.
int error_opening(const std::string& path, int flags) {
    return Fd(::open(path.c_str(), flags | O_CLOEXEC, 0600)) ? 0 : errno;
}

void probe_files(Checklist& list) {
    list.check(error_opening("new", O_WRONLY | O_CREAT) == 0, "the workspace is writable");
    list.check(error_opening(fmt::format("{}/new", probe_layout::home), O_WRONLY | O_CREAT) == EROFS,
               "the home folder is not");
    list.check(
        error_opening(probe_layout::protected_file, O_WRONLY) == EROFS && ::unlink(probe_layout::protected_file) != 0,
        "a protected file can be neither changed nor removed");
    list.check(error_opening(probe_layout::hidden_file, O_RDONLY) == EACCES &&
                   error_opening(probe_layout::hidden_folder, O_RDONLY) == EACCES,
               "hidden files and folders give \"Permission denied\"");
}

void probe_process(Checklist& list) {
    list.check(std::getenv(probe_layout::credential) == nullptr, "a variable that looks like a credential is withheld");
    list.check(::getppid() == 1, "the command has a process table of its own");
    list.check(!has_capability(CAP_SYS_ADMIN) && ::prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1,
               "it has no privileges, and can gain none");
    // With no descriptor, only the filter can give this error, and nothing is typed anywhere.
    list.check(::ioctl(-1, TIOCSTI, "") != 0 && errno == EPERM, "it cannot type on the terminal");
}

}  // namespace

sockaddr_un unix_address(std::string_view path) {
    sockaddr_un address{AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    return address;
}

int probe_fence(const ProbeSetting& setting) {
    Checklist list;
    probe_network(list, setting);
    probe_unix_sockets(list);
    probe_files(list);
    probe_process(list);
    return list.failures();
}

}  // namespace postern::launcher
