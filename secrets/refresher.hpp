#pragma once

#include <cstddef>
#include <future>
#include <memory>
#include <thread>

#include "secrets/source.hpp"

namespace postern::secrets {

// A thread that reads `source` again as often as its `refresh:` says, and renews its `count` values in the keyring.
// Each source has its own, so that a command that hangs lets no other token expire.
class Refresher {
public:
    Refresher(SecretSource source, std::size_t count, std::shared_ptr<masking::Keyring> keyring);
    Refresher(const Refresher&) = delete;
    Refresher& operator=(const Refresher&) = delete;

    // Leaves the thread behind if it cannot be interrupted, as on a file system that has hung.
    ~Refresher();

private:
    std::future<void> ended_;
    std::jthread thread_;
};

}  // namespace postern::secrets
