#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace postern::proxy {

struct ClientHello {
    enum class Status : std::uint8_t { incomplete, malformed, complete };

    Status status = Status::incomplete;
    std::optional<std::string> server_name;
};

// Reads the first bytes that a TLS client sends. The hello may be spread over any number of records.
ClientHello parse_client_hello(std::string_view records);

}  // namespace postern::proxy
