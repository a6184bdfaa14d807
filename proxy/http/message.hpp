#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "proxy/http/fields.hpp"

namespace postern::http {

// A message head, free of any HTTP version. Host, Content-Length and the hop-by-hop fields are not among `fields`:
// a codec writes them afresh from the members.
struct Head {
    Fields fields;
    std::optional<std::uint64_t> content_length;
    bool has_body = false;  // data or trailers may follow
    std::string upgrade;    // the protocol asked for or switched to, such as "websocket"
};

struct RequestHead : Head {
    std::string method;
    std::string authority;  // as the client wrote it
    std::string target;     // path and query, byte for byte
    bool accepts_trailers = false;
};

struct ResponseHead : Head {
    int status = 0;
    std::string reason;
    std::string proxy_challenges;  // the values of Proxy-Authenticate, as one list
};

}  // namespace postern::http
