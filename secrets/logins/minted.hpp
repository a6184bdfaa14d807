#pragma once

#include "proxy/masking/minting/token_call.hpp"

namespace postern::secrets {

// Some servers refuse with 200 and an `error`. That becomes the 400 of RFC 6749, 5.2, with nothing else in it.
void mend_refusal(masking::WholeReply& reply);

// What the user can do about the reply to a renewal; empty if that was not refused for good.
std::string advice_on_renewal(const masking::TokenCall& call, const masking::WholeReply& reply);

// Adds the tokens of a call's reply to the keyring, and leaves the reply in a form in which each is masked.
// Throws Error for a reply that must not be passed on.
void add_reply_tokens(const masking::TokenCall& call, masking::WholeReply& reply, masking::Keyring& keyring);

}  // namespace postern::secrets
