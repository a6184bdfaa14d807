#pragma once

#include <openssl/evp.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "base/handle.hpp"

namespace postern::masking {

// The SHA-256 of a body that grows. Hashing 64 MiB in one go would stall every other client.
class BodyHash {
public:
    // `body` starts with what earlier calls were given. These throw Error.
    void catch_up(std::string_view body);
    std::string finish_hex(std::string_view body);

private:
    Handle<EVP_MD_CTX, EVP_MD_CTX_free> state_;
    std::size_t hashed_ = 0;
};

}  // namespace postern::masking
