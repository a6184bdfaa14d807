#pragma once

#include <set>

#include "proxy/origin/parent_login.hpp"
#include "proxy/origin/resolver.hpp"
#include "proxy/route/route.hpp"
#include "proxy/route/routing.hpp"
#include "proxy/tls/tls_factory.hpp"

namespace postern::proxy {

struct Dialed {
    std::unique_ptr<Stream> stream;
    bool http2 = false;
    const ParentProxy* forwarder = nullptr;  // set if requests go to this proxy, with the whole URL as their target
};

// Reaches destinations that have been allowed: resolves once, judges the addresses, and dials those very addresses.
// Throws Refusal or another Error.
class Dialer {
public:
    Dialer(EventLoop& loop, TlsFactory& tls, Routing routing, std::vector<std::uint16_t> own_ports)
        : reactor_(loop.reactor()),
          tls_(tls),
          resolver_(loop),
          routing_(std::move(routing)),
          parent_login_(routing_),
          own_ports_(std::move(own_ports)) {}

    Task<Dialed> dial_tunnel(const Route& route);
    Task<Dialed> dial_http(const Route& route, Protocols protocols);

    // The user named it, so its addresses are not judged.
    Task<std::unique_ptr<Stream>> dial_parent(const ParentProxy& parent);

    ParentLogin& parent_login() { return parent_login_; }
    Resolver& resolver() { return resolver_; }
    const Routing& routing() const { return routing_; }
    bool through_gateway() const { return routing_.parent_is_gateway; }

private:
    Task<Dialed> in_time(Task<Dialed> dial);
    Task<Dialed> reach(const Route& route, bool for_cleartext_http);
    Task<Dialed> reach_securely(const Route& route, Protocols protocols);
    Task<std::unique_ptr<Stream>> reach_parent(const ParentProxy& parent);
    Task<bool> secure(std::unique_ptr<Stream>& stream, const policy::Host& host, Protocols protocols);
    const ParentProxy* parent_for(const Route& route, bool for_cleartext_http) const;
    Task<> refuse_if_proxy(const policy::Destination& destination, const std::vector<policy::IpAddress>& addresses,
                           bool through_parent);
    Task<std::vector<policy::IpAddress>> addresses_if_known(const policy::Host& host, const void* asker = nullptr);
    std::vector<policy::IpAddress> permitted(const Route& route, const std::vector<policy::IpAddress>& addresses);

    Reactor& reactor_;
    TlsFactory& tls_;
    Resolver resolver_;
    Routing routing_;
    ParentLogin parent_login_;
    std::set<policy::Host> unanswered_;  // names whose lookup was not worth the wait
    std::vector<std::uint16_t> own_ports_;
};

}  // namespace postern::proxy
