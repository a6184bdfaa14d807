#pragma once

#include <memory>
#include <vector>

#include "proxy/masking/vault/keyring.hpp"

namespace postern::secrets {

// The secret key, the key id and any session token. `text` is either the secret key, and the others are in the
// environment, or all of them in the JSON of AWS's credential_process. Throws Error.
std::vector<masking::Secret> aws_keys(const std::shared_ptr<const policy::SecretSpec>& spec,
                                      const masking::SecretText& text);

}  // namespace postern::secrets
