#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/host.hpp"

namespace postern::proxy {

// A proxy that origins are reached through: a company's, or a postern gateway.
struct ParentProxy {
    policy::Destination address;
    bool tls = false;
    std::string login;  // "user:password", or empty

    // Parses a URL such as http://user:password@proxy.example.com:3128. Throws Error, without the password.
    static ParentProxy parse(std::string_view url);

    std::string authorization() const;  // the value of Proxy-Authorization
};

struct Routing {
    std::optional<ParentProxy> for_http;   // cleartext requests
    std::optional<ParentProxy> for_other;  // everything else
    std::string direct;                    // hosts to reach without them, in the syntax of NO_PROXY
    bool parent_is_gateway = false;        // it judges addresses itself, and its blocks are recorded as blocks

    static Routing from_environment();

    bool is_direct(const policy::Destination& destination) const;
};

}  // namespace postern::proxy
