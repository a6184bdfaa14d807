#pragma once

#include "proxy/masking/minting/token_call.hpp"
#include "proxy/proxy.hpp"
#include "proxy/route/route.hpp"

namespace postern::run {

// Sends the request on a loop and a connection of its own, and waits for all of the reply, which it decodes.
// Throws Refusal or another Error.
masking::WholeReply send_whole(const proxy::ProxySettings& settings, const proxy::Route& route,
                               const masking::TokenCall& call);

}  // namespace postern::run
