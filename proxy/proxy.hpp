#pragma once

#include <openssl/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/fd.hpp"
#include "proxy/entry/proxy_port.hpp"
#include "proxy/io/event_loop.hpp"
#include "proxy/route/routing.hpp"

namespace postern::proxy {

struct ProxySettings {
    Routing routing;
    // Whom to trust for origins and parent proxies. Called at most once, when the first TLS connection is made.
    std::function<void(SSL_CTX&)> load_trust;
    // Ports of this machine that no client may reach, whatever its policy says.
    std::vector<std::uint16_t> own_ports;
    // Those that allow rules name. A lookup names no port, so it is judged on these and on 443.
    std::vector<std::uint16_t> allowed_ports;
};

class ProxyState;

// Serves listening sockets on one loop. Destroy it before the loop; that ends and records whatever is still open.
// The process must ignore SIGPIPE.
class Proxy {
public:
    Proxy(EventLoop& loop, ProxySettings settings);
    ~Proxy();

    // HTTP proxy requests, CONNECT and SOCKS5.
    void serve_proxy_port(Fd listener, ProxyPort port);
    void serve_proxy_port(Fd listener, const std::shared_ptr<Client>& only_client);  // asks for no password

    // Connections that were meant for another address, which getsockname() gives. A client that meant a proxy of the
    // routing is served as on the proxy port.
    void serve_captured(Fd listener, std::shared_ptr<Client> client);

    // Decides on the opening segments that arrive on a raw socket, before they reach a listener of serve_captured().
    void serve_handshakes(Fd raw_socket, std::shared_ptr<Client> client);

    // Answers lookups on a UDP socket with stand-in addresses, which serve_captured() turns back into names.
    void serve_lookups(Fd socket, std::shared_ptr<Client> client);

    // Lets clients of the proxy port reach servers in their own network, through TCP sockets from `open_socket`.
    void reach_own_servers(std::function<Fd(int family)> open_socket);

    // Joins each connection to 127.0.0.1:port, or else [::1]:port, from a socket made by `open_socket(family)`,
    // which decides the network namespace. With a client, each connection is recorded, and a port that is a proxy
    // of the routing is served as the proxy port.
    void serve_port_bridge(Fd listener, std::uint16_t port, std::function<Fd(int family)> open_socket,
                           std::shared_ptr<Client> client);

    // The same with no client, for as long as the result is kept, which must not outlive the proxy. Connections go on.
    [[nodiscard]] EventLoop::Subscription serve_passing_bridge(Fd listener, std::uint16_t port,
                                                               std::function<Fd(int family)> open_socket);

    // Starts OpenSSL, which takes about 2 ms, ahead of the first connection that needs it. Throws Error.
    void prepare_tls();

    // Ends the connections of one client now.
    void disconnect(const Client& client);

    // Stops accepting, closes connections as they fall idle, and calls back when none is left.
    void drain(std::function<void()> drained);

    // Like drain(), for when every client process has ended: what they left in the sockets is still judged, recorded
    // and delivered, but no reply is waited for.
    void finish(std::function<void()> finished);

    std::size_t open_connections() const;

private:
    std::unique_ptr<ProxyState> state_;
};

}  // namespace postern::proxy
