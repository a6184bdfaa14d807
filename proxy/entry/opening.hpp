#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "proxy/io/stream.hpp"
#include "proxy/io/task.hpp"

namespace postern::proxy {

// What a client's first bytes on a connection to a destination show it to be.
struct Opening {
    enum class Kind : std::uint8_t { incomplete, silence, tls, broken_tls, http1, http2, other };

    Kind kind = Kind::incomplete;
    std::optional<std::string> server_name;
    bool is_for_a_proxy = false;  // an HTTP request that names the host to pass it on to
};

Opening classify_opening(std::string_view bytes, std::uint16_t port);

// Reads until it can tell, and puts the bytes back. `silence` means that the client ended its side without a byte.
Task<Opening> peek_opening(Stream& stream, std::uint16_t port);

// Tells a TLS client, in place of a handshake, that it has been refused.
std::string tls_refusal(bool blocked);

}  // namespace postern::proxy
