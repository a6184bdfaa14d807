#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "masking/keyring.hpp"

namespace postern {

// What group 1 of a `mask_file` pattern matches in `content`, in order. Throws Error.
std::vector<Secret> secrets_in_file(const std::shared_ptr<const SecretSpec>& spec, std::string_view content);

}  // namespace postern
