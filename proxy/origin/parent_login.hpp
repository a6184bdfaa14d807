#pragma once

#include <memory>
#include <optional>
#include <set>

#include "proxy/masking/exchange_mask.hpp"
#include "proxy/route/routing.hpp"

namespace postern::proxy {

// A company's proxy is sent its login with each cleartext request, and its error pages may quote that request.
class ParentLogin {
public:
    explicit ParentLogin(const Routing& routing);

    // Masks the login in a reply that the proxy may have written itself. Null if the body needs no filter.
    std::unique_ptr<http::BodyFilter> mask_reply(const policy::Destination& destination,
                                                 const http::RequestHead& request, http::ResponseHead& reply);

private:
    std::set<std::string> logins_;  // in base64
    std::optional<masking::Vault> vault_;
};

}  // namespace postern::proxy
