#pragma once

#include <nettle/ecc.h>

#include <string>
#include <string_view>

namespace postern::certs {

// A P-256 key. It is Nettle's because OpenSSL 3 needs 1.5 ms to start, which every launch would wait for.
class SigningKey {
public:
    explicit SigningKey(std::string_view seed);
    SigningKey(const SigningKey&) = delete;
    SigningKey& operator=(const SigningKey&) = delete;
    ~SigningKey();

    const std::string& public_point() const { return public_point_; }  // uncompressed, as in SEC 1

    // ECDSA with SHA-256, in DER.
    std::string sign(std::string_view message) const;

private:
    ecc_scalar secret_{};
    std::string public_point_;
};

}  // namespace postern::certs
