#pragma once

#include <openssl/ssl.h>

#include <span>
#include <string>
#include <string_view>

#include "base/fd.hpp"
#include "base/handle.hpp"
#include "bench/load/plan.hpp"

namespace postern::bench {

// The way to the origin, worked out once. Certificates are not verified: that would cost only the load's core.
struct Route {
    Route(const Plan& chosen, const Identity& identity);

    const Plan& plan;
    std::string next_host;
    std::string next_port;
    std::string user;
    std::string password;
    std::string proxy_field;  // "Proxy-Authorization: ...\r\n", or empty
    std::vector<std::pair<std::string, std::string>> fields;
    Handle<SSL_CTX, SSL_CTX_free> tls;
};

// A blocking connection to the origin. Every failure throws Error.
class Connection {
public:
    explicit Connection(const Route& route);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    void write(std::string_view bytes);
    std::string_view read(std::span<char> buffer);

private:
    std::string read_exactly(std::size_t size);
    void ask_with_connect(const Route& route);
    void ask_with_socks5(const Route& route);
    void start_tls(const Route& route);

    Fd socket_;
    Handle<SSL, SSL_free> tls_;
};

}  // namespace postern::bench
