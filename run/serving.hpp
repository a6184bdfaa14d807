#pragma once

#include <memory>
#include <vector>

#include "launcher/fence.hpp"
#include "proxy/proxy.hpp"
#include "run/way_out.hpp"

namespace postern::run {

// Listeners on 127.0.0.1, and on ::1 if there is IPv6, made of sockets from `open_socket(family)`. None, with errno
// set, if the port is taken.
std::vector<Fd> loopback_listeners(std::uint16_t port, const std::function<Fd(int family)>& open_socket);

// The same on this machine's loopback. Throws Error if a port is taken.
std::vector<launcher::ForwardedPort> listen_on_loopback(const std::vector<std::uint16_t>& ports);

// Puts the proxy to work on the fence's sockets and on the listeners of published ports.
void serve_fence(proxy::Proxy& proxy, launcher::Fence& fence, launcher::InsideSockets inside,
                 std::vector<launcher::ForwardedPort> published, const std::shared_ptr<proxy::Client>& client);

// Starts OpenSSL and signs a first certificate while the command is loading, unless it ends at once.
[[nodiscard]] proxy::EventLoop::Subscription warm_up_tls(proxy::EventLoop& loop, proxy::Proxy& proxy,
                                                         const WayOut& way);

// Runs the loop until the command has ended. It is a Fence or a Job.
Ending await_command(proxy::EventLoop& loop, auto& command) {
    std::optional<Ending> ending;
    const auto watch = loop.when_readable(command.descriptor(), [&] {
        ending = command.advance();
        if (ending) loop.stop();
    });
    while (!ending) loop.run();
    return *ending;
}

// Runs the loop until what the command left in its sockets is recorded and delivered.
void await_leftovers(proxy::EventLoop& loop, proxy::Proxy& proxy);

}  // namespace postern::run
