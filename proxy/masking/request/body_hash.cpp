#include "proxy/masking/request/body_hash.hpp"

#include <boost/algorithm/hex.hpp>
#include <openssl/sha.h>

#include <utility>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace postern::masking {
namespace {

void require_hashed(bool succeeded) {
    if (!succeeded) throw Error("OpenSSL cannot compute SHA-256");
}

}  // namespace

void BodyHash::catch_up(std::string_view body) {
    if (!state_) {
        state_.reset(EVP_MD_CTX_new());
        require_hashed(state_ && EVP_DigestInit_ex(state_.get(), EVP_sha256(), nullptr) == 1);
    }
    const std::string_view fresh = body.substr(std::exchange(hashed_, body.size()));
    require_hashed(EVP_DigestUpdate(state_.get(), fresh.data(), fresh.size()) == 1);
}

std::string BodyHash::finish_hex(std::string_view body) {
    catch_up(body);
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    require_hashed(EVP_DigestFinal_ex(state_.get(), writable_bytes(digest), nullptr) == 1);
    return boost::algorithm::hex_lower(digest);
}

}  // namespace postern::masking
