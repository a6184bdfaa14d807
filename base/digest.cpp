#include "base/digest.hpp"

#include <boost/algorithm/hex.hpp>
#include <nettle/nettle-meta.h>

#include <vector>

#include "base/bytes.hpp"

namespace postern {
namespace {

std::string digest_with(const nettle_hash& hash, std::string_view bytes) {
    std::vector<std::uint8_t> context(hash.context_size);
    std::string digest(hash.digest_size, '\0');
    hash.init(context.data());
    if (!bytes.empty()) hash.update(context.data(), bytes.size(), byte_data(bytes));
    hash.digest(context.data(), digest.size(), writable_bytes(digest));
    return digest;
}

}  // namespace

std::string sha1(std::string_view bytes) {
    return digest_with(nettle_sha1, bytes);
}

std::string sha256(std::string_view bytes) {
    return digest_with(nettle_sha256, bytes);
}

std::string sha256_hex(std::string_view bytes) {
    return boost::algorithm::hex_lower(sha256(bytes));
}

}  // namespace postern
