#include "base/sha256.hpp"

#include <boost/algorithm/hex.hpp>
#include <nettle/sha2.h>

#include <array>

#include "base/bytes.hpp"

namespace postern {

std::string sha256_hex(std::string_view bytes) {
    sha256_ctx context{};
    sha256_init(&context);
    sha256_update(&context, bytes.size(), byte_data(bytes));
    std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
    sha256_digest(&context, digest.size(), digest.data());
    std::string hex;
    boost::algorithm::hex_lower(digest, std::back_inserter(hex));
    return hex;
}

}  // namespace postern
