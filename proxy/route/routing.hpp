#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/host.hpp"
#include "proxy/http/message.hpp"

namespace postern::proxy {

// A proxy that origins are reached through: a company's, or a postern gateway.
struct ParentProxy {
    policy::Destination address;
    bool tls = false;
    std::string login;  // "user:password", or empty
    bool socks = false;

    // Parses a URL such as http://user:password@proxy.example.com:3128. Throws Error, without the password.
    static ParentProxy parse(std::string_view url);

    std::string authorization() const;  // the value of Proxy-Authorization
};

// What to tell the user of a proxy's 407.
std::string login_advice(const http::ResponseHead& reply);

struct Routing {
    std::optional<ParentProxy> for_http;   // cleartext requests
    std::optional<ParentProxy> for_other;  // everything else
    std::string direct;                    // hosts to reach without them, in the syntax of NO_PROXY
    bool parent_is_gateway = false;        // it judges addresses itself, and its blocks are recorded as blocks
    std::vector<ParentProxy> of_tools;     // named in tools' settings, and used only by a client that connects to one

    static Routing from_environment();

    bool is_direct(const policy::Destination& destination) const;

    // Every proxy but a gateway. No rule leads to one: a client could ask it for any host.
    std::vector<const ParentProxy*> proxies() const;

    // The one that postern stands in for when a client connects to `destination`. Null if there is none.
    const ParentProxy* proxy_at(const policy::Destination& destination) const;
};

}  // namespace postern::proxy
