#pragma once

#include <cstdint>
#include <memory>

#include "proxy/http/message.hpp"
#include "proxy/io/reactor.hpp"
#include "proxy/io/task.hpp"
#include "proxy/route/client.hpp"

namespace postern::proxy {

struct ParentProxy;

enum class Scheme : std::uint8_t { http, https, cleartext_http2 };

constexpr std::uint16_t default_port(Scheme scheme) {
    return scheme == Scheme::https ? 443 : 80;
}

// Where a client's traffic is going, and the verdict on it. The requests of one connection share it.
struct Route {
    policy::Destination destination;
    Scheme scheme = Scheme::http;
    policy::Verdict verdict;
    std::shared_ptr<const policy::Judge> judged_by;
    bool approved = false;
    const ParentProxy* via = nullptr;  // the proxy that the client meant to use, if not postern

    bool is_authorized_for(const Client& client) const { return verdict.allowed && judged_by == client.judge; }
};

// The verdict on a connection, whichever entry point it came by. Throws Refusal unless it may go on.
Task<> authorize(Reactor& reactor, Client& client, Route& route, audit::Caller* caller);

// Throws Refusal for a block, unless the client's approver replaces `verdict` with a yes.
Task<> seek_approval(Reactor& reactor, Client& client, const audit::Traffic& traffic, policy::Verdict& verdict);

// Throws Refusal unless the destination is in the log.
void put_on_record(Client& client, const audit::Traffic& traffic, const policy::Verdict& verdict);

// Throws Refusal if a server name or Host field, named by `what`, would take traffic to another host than the route's.
void check_name(const Client& client, const Route& route, const policy::Destination& named, std::string_view what);

// Tells where the requests on one client connection are going.
class Reception {
public:
    virtual ~Reception() = default;

    // Leaves the head with its authority and a target in origin form. Throws Refusal.
    virtual std::shared_ptr<Route> route(http::RequestHead& head) = 0;

    // Whose record a request goes on, and where it was bound if route() could not tell. Either may be null.
    virtual std::shared_ptr<Client> client() = 0;
    virtual const policy::Destination* destination() const { return nullptr; }

    virtual audit::Caller* caller() = 0;

    // A request that is not for an origin, such as CONNECT. The codec stops and hands it over.
    virtual bool takes_over(const http::RequestHead& /*head*/) { return false; }
};

}  // namespace postern::proxy
