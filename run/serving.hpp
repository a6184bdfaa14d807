#pragma once

#include <memory>
#include <vector>

#include "launcher/fence.hpp"
#include "proxy/proxy.hpp"
#include "run/way_out.hpp"

namespace postern::run {

// Listeners on this machine's 127.0.0.1, and on ::1 if there is IPv6. Throws Error if a port is taken.
std::vector<launcher::ForwardedPort> listen_on_loopback(const std::vector<std::uint16_t>& ports);

// Puts the proxy to work on the fence's sockets and on the listeners of published ports.
void serve_fence(proxy::Proxy& proxy, launcher::Fence& fence, launcher::InsideSockets inside,
                 std::vector<launcher::ForwardedPort> published, const std::shared_ptr<proxy::Client>& client);

// Starts OpenSSL and signs a first certificate while the command is loading, unless it ends at once.
[[nodiscard]] proxy::EventLoop::Subscription warm_up_tls(proxy::EventLoop& loop, proxy::Proxy& proxy,
                                                         const WayOut& way);

// Runs the loop until the command has ended.
Ending await_command(proxy::EventLoop& loop, launcher::Fence& fence);

// Runs the loop until what the command left in its sockets is recorded and delivered.
void await_leftovers(proxy::EventLoop& loop, proxy::Proxy& proxy);

}  // namespace postern::run
