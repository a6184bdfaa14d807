#include "base/digest.hpp"

// The EVP digests would start OpenSSL's providers in launches that need nothing else from them.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <boost/algorithm/hex.hpp>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace postern {

std::string sha1(std::string_view bytes) {
    std::string digest(SHA_DIGEST_LENGTH, '\0');
    SHA_CTX context;
    SHA1_Init(&context);
    SHA1_Update(&context, bytes.data(), bytes.size());
    SHA1_Final(writable_bytes(digest), &context);
    return digest;
}

std::string sha256(std::string_view bytes) {
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    SHA256_CTX context;
    SHA256_Init(&context);
    SHA256_Update(&context, bytes.data(), bytes.size());
    SHA256_Final(writable_bytes(digest), &context);
    return digest;
}

std::string sha256_hex(std::string_view bytes) {
    return boost::algorithm::hex_lower(sha256(bytes));
}

std::string hmac_sha256(std::string_view key, std::string_view message) {
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    // To OpenSSL a null key is not an empty one.
    if (!HMAC(EVP_sha256(), key.empty() ? "" : key.data(), static_cast<int>(key.size()), byte_data(message),
              message.size(), writable_bytes(digest), nullptr))
        throw Error("OpenSSL cannot compute HMAC-SHA-256");
    return digest;
}

}  // namespace postern
