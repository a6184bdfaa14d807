#include "launcher/calls/socket_broker.hpp"

#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <memory>

#include "base/kernel_files.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/paths/regions.hpp"
#include "launcher/calls/socket_files.hpp"
#include "launcher/kernel/capabilities.hpp"

namespace postern::launcher {
namespace {

constexpr unsigned long open_bound_file = SIOCPROTOPRIVATE;  // SIOCUNIXFILE, whose header clashes with <sys/un.h>
constexpr int restart_call = 512;  // ERESTARTSYS: the kernel restarts the call, or makes it EINTR, as the handler asks
constexpr int longest_pause_ms = 20;

template <typename Value>
Value option_of(const Fd& socket, int option) {
    Value value{};
    socklen_t size = sizeof value;
    return ::getsockopt(socket.get(), SOL_SOCKET, option, &value, &size) == 0 ? value : Value{};
}

// Returns the error, and never waits. On loopback the handshake is over by the time that the first call says it has
// begun, so a socket that blocks is asked again at once.
int try_connect(const Fd& socket, int flags, const SocketAddress& address) {
    const bool blocks = (flags & O_NONBLOCK) == 0;
    if (blocks && ::fcntl(socket.get(), F_SETFL, flags | O_NONBLOCK) != 0) return errno;
    const auto attempt = [&] { return ::connect(socket.get(), address.get(), address.size) == 0 ? 0 : errno; };
    int error = attempt();
    if (blocks && error == EINPROGRESS)
        if (const int outcome = attempt(); outcome != EALREADY) error = outcome;
    return blocks && ::fcntl(socket.get(), F_SETFL, flags) != 0 ? errno : error;
}

// EAGAIN is a Unix listener's full queue.
bool is_unfinished(int error) {
    return error == EINPROGRESS || error == EALREADY || error == EAGAIN;
}

// Waits as the kernel would: until the connection is made or fails, a signal comes, or SO_SNDTIMEO has passed.
int finish_connect(const Call& call, const Fd& socket, int flags, const SocketAddress& address, int first_error) {
    const auto limit = option_of<timeval>(socket, SO_SNDTIMEO);
    const auto timeout = std::chrono::seconds(limit.tv_sec) + std::chrono::microseconds(limit.tv_usec);
    const auto start = std::chrono::steady_clock::now();
    bool had_signal = false;
    for (int pause = 1; call.is_waiting(); pause = std::min(pause * 2, longest_pause_ms)) {
        pollfd progress{first_error == EAGAIN ? -1 : socket.get(), POLLOUT};
        if (::poll(&progress, 1, pause) < 0) return errno;
        if (const int error = try_connect(socket, flags, address); !is_unfinished(error)) return error;
        if (timeout.count() > 0 && std::chrono::steady_clock::now() - start >= timeout) break;
        // Twice, since a signal that another thread is about to take shows for a moment too.
        const bool has_signal = call.has_signal();
        if (had_signal && has_signal) return timeout.count() > 0 ? EINTR : restart_call;
        had_signal = has_signal;
    }
    return first_error;
}

Answer connect_to(const Call& call, const Fd& socket, const SocketAddress& address) {
    const int flags = ::fcntl(socket.get(), F_GETFL);
    if (flags < 0 || !call.is_waiting()) return Answer::fail(errno);
    int error = try_connect(socket, flags, address);
    if ((flags & O_NONBLOCK) == 0 && is_unfinished(error))
        call.step_aside([&] { error = finish_connect(call, socket, flags, address, error); });
    return error == 0 ? Answer::succeed() : Answer::fail(error);
}

Answer connect_for(const Call& call, const SocketFiles& reachable) {
    if (call.int_argument(0) < 0) return Answer::fail(EBADF);
    const Fd socket = call.descriptor(call.int_argument(0));
    if (!socket) return Answer::fail(errno);
    SocketAddress address{.size = static_cast<socklen_t>(call.argument(2))};
    if (address.size > sizeof address.bytes) return Answer::fail(EINVAL);
    if (!call.read(call.argument(1), &address.bytes, address.size)) return Answer::fail(errno);
    const auto path = address.path();
    if (path.empty()) return connect_to(call, socket, address);

    if (address.size > sizeof(sockaddr_un)) return Answer::fail(EINVAL);
    const Fd file = call.open(AT_FDCWD, path);
    if (!file) return Answer::fail(errno);
    if (reachable.contains(file)) return connect_to(call, socket, SocketAddress::of_file(file));
    // Programs remove a socket's file, or try again, when they are told that nothing listens there.
    const int type = option_of<int>(socket, SO_TYPE) == SOCK_SEQPACKET ? SOCK_SEQPACKET : SOCK_STREAM;
    return Answer::fail(probe_socket_file(file, type) == ECONNREFUSED ? ECONNREFUSED : EACCES);
}

// The kernel gives the file only for a Unix socket of the fence's own network.
Answer note_listener(const Call& call, SocketFiles& reachable) {
    const Fd socket = call.descriptor(call.int_argument(0));
    if (option_of<int>(socket, SO_DOMAIN) != AF_UNIX) return Answer::proceed();
    const AllCapabilities raised;
    Fd file(::ioctl(socket.get(), open_bound_file, nullptr));
    if (!file && errno == EMFILE) return Answer::fail(ENFILE);
    reachable.add_own(std::move(file));
    return Answer::proceed();
}

// A pair of sequenced-packet sockets keeps messages apart just as well, and cannot send to a path.
Answer make_datagram_pair(const Call& call) {
    const int flags = call.int_argument(1) & (SOCK_NONBLOCK | SOCK_CLOEXEC);
    if ((call.int_argument(1) & ~flags) != SOCK_DGRAM) return Answer::fail(EACCES);
    std::array<int, 2> numbers{};
    if (::socketpair(call.int_argument(0), SOCK_SEQPACKET | flags, call.int_argument(2), numbers.data()) != 0)
        return Answer::fail(errno);
    const std::array ends{Fd(numbers[0]), Fd(numbers[1])};
    for (std::size_t index = 0; index < ends.size(); ++index) {
        numbers.at(index) = call.add_descriptor(ends.at(index), (flags & SOCK_CLOEXEC) != 0);
        if (numbers.at(index) < 0) return Answer::fail(errno);
    }
    return call.write(call.argument(3), numbers.data(), sizeof numbers) ? Answer::succeed() : Answer::fail(errno);
}

}  // namespace

void broker_unix_sockets(CallService& calls, const std::vector<std::string>& allowed) {
    const auto reachable = std::make_shared<SocketFiles>();
    for (const auto& path : allowed) {
        reachable->add_allowed(open_without_links(path, O_PATH));
        for (const auto& name : names_in_folder(path))
            reachable->add_allowed(open_without_links(join_path(path, name), O_PATH));
    }
    calls.decide({SYS_connect}, [reachable](const Call& call) { return connect_for(call, *reachable); });
    calls.decide({SYS_listen}, [reachable](const Call& call) { return note_listener(call, *reachable); });
    calls.decide({SYS_socketpair, 1, SOCK_DGRAM}, make_datagram_pair);
    calls.if_unavailable("all Unix sockets refused");
}

}  // namespace postern::launcher
