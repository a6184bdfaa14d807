#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "proxy/masking/vault/keyring.hpp"

namespace postern::secrets {

// What group 1 of a `mask_file` pattern matches in `content`, in order. Throws Error.
std::vector<masking::Secret> secrets_in_file(const std::shared_ptr<const policy::SecretSpec>& spec,
                                             std::string_view content);

}  // namespace postern::secrets
