#pragma once

#include "proxy/connection/connection.hpp"

// Servers print URLs such as http://0.0.0.0:8000/, and clients send those to the proxy, since no spelling of NO_PROXY
// suits them all. Such traffic goes back into the client's own network: unjudged, unrecorded, and with no secret.
namespace postern::proxy {

// A connection to the server that listens at `destination` in the client's own network. Null if there is none.
std::unique_ptr<Stream> reach_own_server(Connection& connection, const policy::Destination& destination);

// The same for the URL of a request to the proxy, which has then been sent on.
std::unique_ptr<Stream> send_to_own_server(Connection& connection, const http::RequestHead& request);

Task<> join_own_server(Connection& connection, std::unique_ptr<Stream> server);

}  // namespace postern::proxy
