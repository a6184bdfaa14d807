#pragma once

#include "proxy/io/task.hpp"
#include "proxy/route/client.hpp"

namespace postern::proxy {

class Connection;
struct ParentProxy;

struct ProxyPort {
    Gate gate;
    // Set: the listener speaks TLS with the certificate for the name, or else the address, that the client used.
    std::function<certs::Leaf(const policy::Host& asked_for)> certificate;
    // Answers a GET that is addressed to the proxy itself, from an admitted client. No result means 404.
    std::function<std::optional<std::string>(const Client&, std::string_view path)> own_pages;
    const ParentProxy* stands_for = nullptr;  // the proxy that its clients believe they are talking to
};

// Serves a client that knows it is talking to a proxy, in HTTP or SOCKS5.
Task<> serve_proxy_client(Connection& connection, std::shared_ptr<const ProxyPort> port);

}  // namespace postern::proxy
