#pragma once

#include <span>
#include <string>

#include "gateway/grants/profile.hpp"
#include "proxy/route/routing.hpp"

namespace postern::gateway {

// Asks a gateway for the profile of the grant in its login, and waits. Over TLS, the gateway's certificate must come
// from an authority that is trusted anyway or whose pin is among `pins`. Throws Error.
Profile request_profile(const proxy::ParentProxy& gateway, std::span<const std::string> pins);

}  // namespace postern::gateway
