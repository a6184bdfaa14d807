#include "gateway/grants/ed25519.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/handle.hpp"

namespace postern::gateway::ed25519 {
namespace {

using Key = Handle<EVP_PKEY, EVP_PKEY_free>;
using Context = Handle<EVP_MD_CTX, EVP_MD_CTX_free>;

void must(bool succeeded) {
    if (!succeeded) throw Error("OpenSSL cannot use an Ed25519 key");
}

Key private_handle(std::string_view key) {
    return Key(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, byte_data(key), key.size()));
}

}  // namespace

std::string public_key_of(std::string_view private_key) {
    const auto key = private_handle(private_key);
    std::string bytes(key_size, '\0');
    auto size = bytes.size();
    must(key && EVP_PKEY_get_raw_public_key(key.get(), writable_bytes(bytes), &size) == 1);
    return bytes;
}

std::string sign(std::string_view private_key, std::string_view message) {
    const auto key = private_handle(private_key);
    const Context context(EVP_MD_CTX_new());
    std::string signature(signature_size, '\0');
    auto size = signature.size();
    must(key && context && EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
         EVP_DigestSign(context.get(), writable_bytes(signature), &size, byte_data(message), message.size()) == 1);
    return signature;
}

bool verify(std::string_view public_key, std::string_view message, std::string_view signature) {
    const Key key(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, byte_data(public_key), public_key.size()));
    const Context context(EVP_MD_CTX_new());
    must(key && context && EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1);
    const int result =
        EVP_DigestVerify(context.get(), byte_data(signature), signature.size(), byte_data(message), message.size());
    ERR_clear_error();  // or this thread's next TLS call would take it for its own
    return result == 1;
}

}  // namespace postern::gateway::ed25519
