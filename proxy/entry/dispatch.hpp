#pragma once

#include "proxy/connection/connection.hpp"

namespace postern::proxy {

// How the client named its destination, and so how it is told the outcome.
enum class Entry : std::uint8_t { connect, socks5, captured };

// The one way from any entry point to a destination: verdict, record, dial, and then a tunnel or inspection.
Task<> dispatch(Connection& connection, Entry entry, const policy::Destination& destination);

}  // namespace postern::proxy
