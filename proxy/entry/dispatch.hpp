#pragma once

#include "proxy/connection/connection.hpp"

namespace postern::proxy {

// How the client named its destination, and so how it is told the outcome.
enum class Entry : std::uint8_t { connect, socks5, captured };

// What tells a client that it is connected.
std::string confirmation(Entry entry);

// A route with what has been done for it so far: perhaps nothing, perhaps its verdict and its dial.
struct Prepared {
    // For the destination that a client named, which may be a stand-in address.
    static Prepared to(const Services& services, const policy::Destination& named, const ParentProxy* via = nullptr);

    std::shared_ptr<Route> route;
    std::unique_ptr<Stream> origin;
};

// The one way from any entry point to a destination: verdict, record, dial, and then a tunnel or inspection.
Task<> dispatch(Connection& connection, Entry entry, Prepared prepared);

}  // namespace postern::proxy
