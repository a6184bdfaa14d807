#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace postern::bench {

// Who a connection is: its login at the proxy, and the key that it sends.
struct Identity {
    std::string user;
    std::string password;
    std::string key;
};

// What to send, and by which way.
struct Plan {
    std::string host;
    std::uint16_t port = 443;  // any other is plain HTTP
    std::string path = "/";
    std::string entry = "direct";  // or "connect" or "socks5", to the proxy in $HTTPS_PROXY
    std::uint16_t local_port = 0;  // with "direct": a reverse proxy on loopback stands for the host
    bool reconnect = false;
    int connections = 1;
    int streams = 0;  // above 0: HTTP/2, with this many requests in flight on each connection
    std::string upload;
    int more_fields = 0;
    std::vector<Identity> identities;  // connections take them in turn

    bool is_plain() const { return port != 443; }
    // Only plain HTTP to its usual port goes to a proxy as it is; everything else needs a tunnel.
    bool asks_proxy_itself() const { return entry == "connect" && port == 80; }
};

}  // namespace postern::bench
