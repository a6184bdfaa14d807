#include "cli/run/serving.hpp"

#include "cli/run/published_ports.hpp"

namespace postern {

void serve_fence(Proxy& proxy, Fence& fence, InsideSockets inside, std::vector<ForwardedPort> published,
                 const std::shared_ptr<Client>& client) {
    // Only the command can reach this port, so it needs no password.
    proxy.serve_proxy_port(std::move(inside.proxy), client);
    for (auto& listener : inside.captured) proxy.serve_captured(std::move(listener), client);
    if (inside.lookups) proxy.serve_lookups(std::move(inside.lookups));
    for (auto& [port, listener] : inside.forwarded) {
        proxy.serve_port_bridge(std::move(listener), port, outside_socket, client);
    }
    const auto inside_socket = [&fence](int family) { return fence.open_socket(family); };
    for (auto& [port, listener] : published) proxy.serve_port_bridge(std::move(listener), port, inside_socket, nullptr);
}

EventLoop::Subscription warm_up_tls(EventLoop& loop, Proxy& proxy, const WayOut& way) {
    // Longer than `true` lives, and shorter than a TLS client takes to load.
    constexpr std::chrono::milliseconds delay{2};
    if (!way.authority) return {};
    return loop.after(delay, [&proxy, &way] {
        proxy.prepare_tls();
        if (way.likely_host) way.authority->leaf_for(*way.likely_host);
    });
}

Ending await_command(EventLoop& loop, Fence& fence) {
    std::optional<Ending> ending;
    const auto watch = loop.when_readable(fence.descriptor(), [&] {
        ending = fence.advance();
        if (ending) loop.stop();
    });
    while (!ending) loop.run();
    return *ending;
}

void await_leftovers(EventLoop& loop, Proxy& proxy) {
    proxy.finish([&loop] { loop.stop(); });
    loop.run();
}

}  // namespace postern
