#pragma once

#include <functional>

#include "proxy/masking/minting/token_call.hpp"
#include "secrets/logins/followed_file.hpp"

namespace postern::secrets {

// Sends a request and gives its decoded reply. Throws Error.
using SendCall = std::function<masking::WholeReply(const masking::TokenCall&)>;

// Renews a login and saves it to its file. A refresh token works once, and other runs and the tool outside share it.
// So this takes a lock, reads the file again, and spends the token only once it is sure that it can save the next.
// It blocks. Throws Error.
masking::WholeReply renew_login(masking::TokenCall call, const FollowedFile& file, const SendCall& send);

}  // namespace postern::secrets
