#pragma once

#include <memory>

#include "proxy/http/message.hpp"
#include "proxy/route/route.hpp"

namespace postern::proxy {

// Tells where the requests on one client connection are going.
class Reception {
public:
    virtual ~Reception() = default;

    // Leaves the head with its authority and a target in origin form. Throws Refusal.
    virtual std::shared_ptr<Route> route(http::RequestHead& head) = 0;

    // Whose record a request goes on, and where it was bound if route() could not tell. Either may be null.
    virtual std::shared_ptr<Client> client() = 0;
    virtual const policy::Destination* destination() const { return nullptr; }

    // A request that is not for an origin, such as CONNECT. The codec stops and hands it over.
    virtual bool takes_over(const http::RequestHead& /*head*/) const { return false; }
};

}  // namespace postern::proxy
