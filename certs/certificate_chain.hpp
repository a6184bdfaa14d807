#pragma once

#include <openssl/x509.h>

#include <filesystem>
#include <string_view>
#include <vector>

#include "base/handle.hpp"
#include "certs/authority.hpp"

namespace postern::certs {

// Certificates that a server sends, parsed from PEM. Safe to share between threads. Throws Error.
class CertificateChain {
public:
    explicit CertificateChain(std::string_view pem);

    // A server's own certificate, then its issuers, and its key.
    static CertificateChain read(const std::filesystem::path& certificates, const std::filesystem::path& key);

    std::span<X509* const> certificates() const { return borrowed_; }
    Leaf leaf() const { return {borrowed_.front(), key_.get(), certificates().subspan(1)}; }  // after read()

private:
    std::vector<Handle<X509, X509_free>> owned_;
    std::vector<X509*> borrowed_;
    Handle<EVP_PKEY, EVP_PKEY_free> key_;
};

}  // namespace postern::certs
