#include "proxy/connection/listener.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/say.hpp"

namespace postern::proxy {

Listener::Listener(Reactor& reactor, Fd socket, Connections& connections, Connections::Serve serve)
    : watch_(reactor, std::move(socket)),
      connections_(connections),
      serve_(std::move(serve)),
      reserve_(checked(::fcntl(watch_.get(), F_DUPFD_CLOEXEC, 0), "cannot listen")),
      retry_(reactor, [this] { await_clients(); }) {
    const int on = 1;  // accepted sockets inherit these
    ::setsockopt(watch_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    ::setsockopt(watch_.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    await_clients();
}

void Listener::await_clients() {
    watch_.when(Ready::to_read, [this] {
        const bool stuck = !accept_one() && errno != EAGAIN;
        if (stuck) {
            retry_.set(std::chrono::milliseconds(50));
        } else {
            await_clients();
        }
    });
}

void Listener::stop() {
    for (std::size_t count = 0; count < limits::connections && watch_.get() >= 0 && accept_one(); ++count) {
    }
    retry_.clear();
    watch_.release();
    reserve_.reset();
}

bool Listener::accept_one() {
    const auto accept = [&] { return Fd(::accept4(watch_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)); };
    Fd client = accept();
    if (!client && (errno == EMFILE || errno == ENFILE)) {
        reserve_.reset();
        client = accept();
        const bool accepted = static_cast<bool>(client);
        if (accepted) turn_away(std::move(client), "no file descriptors are left: raise the hard limit (ulimit -Hn)");
        reserve_.reset(::fcntl(watch_.get(), F_DUPFD_CLOEXEC, 0));
        return accepted;
    }
    if (!client) return errno == ECONNABORTED;
    if (connections_.size() >= limits::connections) {
        turn_away(std::move(client), fmt::format("{} connections are open, which is the limit", limits::connections));
    } else {
        connections_.add(std::move(client), serve_);
    }
    return true;
}

// Whatever the client speaks, this is an error to it.
void Listener::turn_away(Fd client, std::string_view why) {
    const auto reply =
        fmt::format("HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: {}\r\n\r\npostern: {}\n",
                    why.size() + std::string_view("postern: \n").size(), why);
    ::send(client.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
    const linger abruptly{1, 0};
    ::setsockopt(client.get(), SOL_SOCKET, SO_LINGER, &abruptly, sizeof abruptly);
    if (!std::exchange(has_complained_, true)) say(fmt::format("connections are being refused: {}", why));
}

}  // namespace postern::proxy
