#pragma once

#include <cstddef>
#include <memory>
#include <thread>

#include "secrets/source.hpp"

namespace postern::secrets {

// A thread that reads `source` again as often as its `refresh:` says, and renews its `count` values in the keyring.
// Each source has its own, so that a command that hangs lets no other token expire.
std::jthread start_refresher(SecretSource source, std::size_t count, std::shared_ptr<masking::Keyring> keyring);

}  // namespace postern::secrets
