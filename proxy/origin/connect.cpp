#include "proxy/origin/connect.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <list>

#include "base/error.hpp"
#include "proxy/io/awaiting.hpp"
#include "proxy/io/socket_address.hpp"
#include "proxy/io/wakeup.hpp"

namespace postern::proxy {
namespace {

constexpr std::chrono::milliseconds head_start{250};

// Probes keep a NAT from forgetting a connection on which a model is thinking, and find a peer that has vanished.
void tune_origin_socket(int socket) {
    const int on = 1;
    const int probe_after_seconds = 45;
    ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    ::setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    ::setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &probe_after_seconds, sizeof probe_after_seconds);
}

Task<Fd> connect_to_one(Reactor& reactor, policy::IpAddress address, std::uint16_t port,
                        const OpenSocket& open_socket) {
    SocketAddress target(address, port);
    Fd socket = open_socket(target.family());
    if (!socket) throw Error("no socket is to be had");
    checked(::fcntl(socket.get(), F_SETFL, O_NONBLOCK), "fcntl");
    tune_origin_socket(socket.get());
    const auto attempt = [&](int descriptor) { return ::connect(descriptor, target.get(), target.size()) == 0; };
    // Asking again gives the outcome so far, which for a near origin is already known.
    bool connected = attempt(socket.get()) || (errno == EINPROGRESS && attempt(socket.get()));
    while (!connected && errno == EALREADY) {
        DescriptorWatch watch(reactor, std::move(socket));
        co_await UntilReady(watch, Ready::to_write);
        socket = watch.release();
        connected = attempt(socket.get());
    }
    if (!connected) throw_errno(fmt::format("cannot connect to {} port {}", address.text(), port));
    co_return socket;
}

// The resolver's order within each family, but the families in turn.
void alternate_families(std::vector<policy::IpAddress>& addresses) {
    for (auto at = addresses.begin(); at != addresses.end(); ++at) {
        const auto other = std::find_if(at, addresses.end(), [&](const auto& a) { return a.is_v4() != at->is_v4(); });
        if (other != addresses.end()) std::rotate(at + 1, other, other + 1);
    }
}

}  // namespace

Fd open_tcp_socket(int family) {
    return Fd(checked(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot open a socket"));
}

Task<std::unique_ptr<Socket>> connect_to_any(Reactor& reactor, std::vector<policy::IpAddress> addresses,
                                             std::uint16_t port, OpenSocket open_socket) {
    alternate_families(addresses);
    Wakeup wakeup(reactor);
    Deadline next_turn(reactor, [&] { wakeup.ring(); });
    std::list<Task<Fd>> attempts;
    std::string failures;
    for (auto next = addresses.begin(); next != addresses.end() || !attempts.empty();) {
        if (next != addresses.end()) {
            attempts.push_back(connect_to_one(reactor, *next++, port, open_socket));
            attempts.back().start([&] { wakeup.ring(); });
            if (!attempts.back().done()) next_turn.set(head_start);
        }
        co_await wakeup.rings();
        for (auto& attempt : attempts) {
            try {
                if (attempt.done()) co_return std::make_unique<Socket>(reactor, attempt.result());
            } catch (const Error& error) {
                if (failures.size() < 200) failures += fmt::format("{}{}", failures.empty() ? "" : "; ", error.what());
            }
        }
        attempts.remove_if([](const auto& attempt) { return attempt.done(); });
    }
    throw Error(failures);
}

}  // namespace postern::proxy
