#pragma once

#include "proxy/masking/minting/token_call.hpp"

namespace postern::secrets {

// Adds the tokens of a call's reply to the keyring, and leaves the reply in a form in which each is masked.
// Throws Error for a reply that must not be passed on.
void add_reply_tokens(const masking::TokenCall& call, masking::WholeReply& reply, masking::Keyring& keyring);

}  // namespace postern::secrets
