#pragma once

#include <openssl/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "proxy/client.hpp"
#include "proxy/event_loop.hpp"

namespace postern {

// A proxy that origins are reached through: a company's, or a postern gateway.
struct ParentProxy {
    Destination address;
    bool tls = false;
    std::string login;  // "user:password", or empty

    // Parses a URL such as http://user:password@proxy.example.com:3128. Throws Error, without the password.
    static ParentProxy parse(std::string_view url);
};

struct Routing {
    std::optional<ParentProxy> for_http;   // cleartext requests
    std::optional<ParentProxy> for_other;  // everything else
    std::string direct;                    // hosts to reach without them, in the syntax of NO_PROXY
    bool parent_is_gateway = false;        // it judges addresses itself, and its blocks are recorded as blocks

    static Routing from_environment();
};

struct ProxySettings {
    Routing routing;
    // Whom to trust for origins and parent proxies. Called at most once, when the first TLS connection is made.
    std::function<void(SSL_CTX&)> load_trust;
    // Ports of this machine that no client may reach, whatever its policy says.
    std::vector<std::uint16_t> own_ports;
};

struct ProxyPort {
    Gate gate;
    // Set: the listener speaks TLS with this certificate.
    std::function<Leaf()> certificate;
    // Answers a GET that is addressed to the proxy itself, from an admitted client. No result means 404.
    std::function<std::optional<std::string>(const Client&, std::string_view path)> own_pages;
};

class ProxyState;

// Serves listening sockets on one loop. Destroy it before the loop; that ends and records whatever is still open.
class Proxy {
public:
    Proxy(EventLoop& loop, ProxySettings settings);
    ~Proxy();

    // HTTP proxy requests, CONNECT and SOCKS5.
    void serve_proxy_port(Fd listener, ProxyPort port);

    // Connections that were meant for another address, which getsockname() gives.
    void serve_captured(Fd listener, std::shared_ptr<Client> client);

    // Answers lookups on a UDP socket with stand-in addresses, which serve_captured() turns back into names.
    void serve_lookups(Fd socket);

    // Joins each connection to 127.0.0.1:port, or else [::1]:port, from a socket made by `open_socket(family)`,
    // which decides the network namespace. With a client, each connection is recorded.
    void serve_port_bridge(Fd listener, std::uint16_t port, std::function<Fd(int family)> open_socket,
                           std::shared_ptr<Client> client);

    // Ends the connections of one client now.
    void disconnect(const Client& client);

    // Stops accepting, closes connections as they fall idle, and calls back when none is left.
    void drain(std::function<void()> drained);

    std::size_t open_connections() const;

private:
    std::unique_ptr<ProxyState> state_;
};

}  // namespace postern
