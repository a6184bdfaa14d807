#pragma once

#include <openssl/evp.h>

#include <chrono>
#include <string>
#include <string_view>

#include "base/handle.hpp"
#include "certs/name_scope.hpp"

// All of these throw Error.
namespace postern::certs {

struct P256Key {
    // The same seed gives the same key, in every release: gateways' keys and grants' pins rely on it.
    explicit P256Key(std::string_view seed);

    Handle<EVP_PKEY, EVP_PKEY_free> handle;
    std::string public_point;  // uncompressed, as in SEC 1
};

// Both give DER, and follow RFC 5280 closely enough for the strictest verifiers.
std::string write_authority_certificate(const P256Key& key, const NameScope& scope,
                                        std::chrono::system_clock::time_point now);
std::string write_leaf_certificate(const P256Key& issuer, const policy::Host& host, const P256Key& key,
                                   std::chrono::system_clock::time_point now);

}  // namespace postern::certs
