#pragma once

#include "proxy/masking/minting/token_call.hpp"
#include "proxy/route/route.hpp"

namespace postern::proxy {

// Makes the requests whose replies have tokens in them.
class TokenCaller {
public:
    virtual ~TokenCaller() = default;

    // Gives the reply once its tokens are in the client's keyring. Throws Refusal or another Error.
    virtual Task<masking::WholeReply> call(const Route& route, masking::TokenCall request) = 0;
};

}  // namespace postern::proxy
