#include "run/serving.hpp"

#include "run/published_ports.hpp"

namespace postern::run {

void serve_fence(proxy::Proxy& proxy, launcher::Fence& fence, launcher::InsideSockets inside,
                 std::vector<launcher::ForwardedPort> published, const std::shared_ptr<proxy::Client>& client) {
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

proxy::EventLoop::Subscription warm_up_tls(proxy::EventLoop& loop, proxy::Proxy& proxy, const WayOut& way) {
    // Longer than `true` lives, and shorter than a TLS client takes to load.
    constexpr std::chrono::milliseconds delay{2};
    if (!way.authority) return {};
    return loop.after(delay, [&proxy, &way] {
        proxy.prepare_tls();
        if (way.likely_host) way.authority->leaf_for(*way.likely_host);
    });
}

Ending await_command(proxy::EventLoop& loop, launcher::Fence& fence) {
    std::optional<Ending> ending;
    const auto watch = loop.when_readable(fence.descriptor(), [&] {
        ending = fence.advance();
        if (ending) loop.stop();
    });
    while (!ending) loop.run();
    return *ending;
}

void await_leftovers(proxy::EventLoop& loop, proxy::Proxy& proxy) {
    proxy.finish([&loop] { loop.stop(); });
    loop.run();
}

}  // namespace postern::run
