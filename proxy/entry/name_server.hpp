#pragma once

#include <list>

#include "proxy/connection/connection.hpp"
#include "proxy/connection/listener.hpp"
#include "proxy/entry/dns.hpp"
#include "proxy/io/socket_address.hpp"

namespace postern::proxy {

// Answers the lookups that arrive on a UDP socket: those for addresses with stand-ins, and those for the other records
// of an allowed name by asking outside.
class NameServer {
public:
    // A name counts as allowed if it is on port 443 or one of `ports`.
    NameServer(Reactor& reactor, Services& services, Connections& connections, Fd socket,
               std::shared_ptr<Client> client, std::vector<std::uint16_t> ports);

private:
    void await_queries();
    bool answer_one();
    DnsReply answer(std::string_view query);
    Task<> fetch_records(DnsReply& reply);
    Task<> fetch_and_send(DnsReply reply, SocketAddress client);
    void send(DnsReply& reply, SocketAddress& client);
    void listen_on_tcp();
    Task<> serve_on_tcp(Connection& connection);

    Reactor& reactor_;
    Services& services_;
    Connections& connections_;
    DescriptorWatch watch_;
    std::shared_ptr<Client> client_;
    std::vector<std::uint16_t> ports_;
    std::optional<Listener> tcp_;
    std::list<Task<>> fetches_;
    bool has_complained_ = false;
};

}  // namespace postern::proxy
