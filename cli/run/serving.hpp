#pragma once

#include <memory>
#include <vector>

#include "cli/run/way_out.hpp"
#include "launcher/fence.hpp"
#include "proxy/proxy.hpp"

namespace postern {

// Puts the proxy to work on the fence's sockets and on the listeners of published ports.
void serve_fence(Proxy& proxy, Fence& fence, InsideSockets inside, std::vector<ForwardedPort> published,
                 const std::shared_ptr<Client>& client);

// Starts OpenSSL and signs a first certificate while the command is loading, unless it ends at once.
[[nodiscard]] EventLoop::Subscription warm_up_tls(EventLoop& loop, Proxy& proxy, const WayOut& way);

// Runs the loop until the command has ended.
Ending await_command(EventLoop& loop, Fence& fence);

// Runs the loop until what the command left in its sockets is recorded and delivered.
void await_leftovers(EventLoop& loop, Proxy& proxy);

}  // namespace postern
