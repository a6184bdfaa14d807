#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace postern::gateway {

// What a worker shows a gateway as its proxy login. The password is the grant. The user name lists the worker's
// placeholders, because a replica that starts after a secret has changed its shape cannot work them out.
struct GatewayLogin {
    std::string token;
    std::vector<std::string> placeholders;

    // Takes "USER:PASSWORD" with any user name, or the password alone.
    static GatewayLogin parse(std::string_view text);

    // Needs no escaping in a URL.
    std::string text() const;
};

}  // namespace postern::gateway
