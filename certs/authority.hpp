#pragma once

#include <openssl/types.h>

#include "policy/host.hpp"

namespace postern {

// Borrowed from the authority that issued it. Valid until the next call: OpenSSL takes its own references.
struct Leaf {
    X509* certificate = nullptr;
    EVP_PKEY* key = nullptr;
    X509* issuer = nullptr;  // set if it must be sent along with the leaf
};

// Signs the certificates that terminated hosts are served with. Used by one thread.
class Authority {
public:
    Leaf leaf_for(const Host& host);
};

}  // namespace postern
