#include "certs/signing_key.hpp"

#include <nettle/bignum.h>
#include <nettle/ecc-curve.h>
#include <nettle/ecdsa.h>

#include <algorithm>

#include "base/bytes.hpp"
#include "base/digest.hpp"
#include "base/handle.hpp"
#include "base/random.hpp"
#include "certs/der.hpp"

namespace postern::certs {
namespace {

struct BigNumber {
    BigNumber() { mpz_init(&value); }
    explicit BigNumber(std::string_view bytes) {
        nettle_mpz_init_set_str_256_u(&value, bytes.size(), byte_data(bytes));
    }
    BigNumber(const BigNumber&) = delete;
    BigNumber& operator=(const BigNumber&) = delete;
    ~BigNumber() { mpz_clear(&value); }

    mpz_srcptr get() const { return &value; }

    MP_INT value{};
};

std::string big_endian_number(mpz_srcptr number, std::size_t size) {
    std::string bytes(size, '\0');
    nettle_mpz_get_str_256(size, writable_bytes(bytes), number);
    return bytes;
}

std::string der_integer(mpz_srcptr number) {
    return der::encode(der::Tag::integer, big_endian_number(number, nettle_mpz_sizeinbase_256_s(number)));
}

std::string public_point_of(const ecc_scalar& secret) {
    ecc_point point{};
    ecc_point_init(&point, secret.ecc);
    const Handle<ecc_point, ecc_point_clear> cleared(&point);
    ecc_point_mul_g(&point, &secret);
    BigNumber x;
    BigNumber y;
    ecc_point_get(&point, &x.value, &y.value);
    return '\x04' + big_endian_number(&x.value, 32) + big_endian_number(&y.value, 32);
}

void fill_nonce(void* /*context*/, std::size_t size, std::uint8_t* nonce) {
    std::ranges::copy(random_bytes(size), nonce);
}

}  // namespace

SigningKey::SigningKey(std::string_view seed) {
    ecc_scalar_init(&secret_, nettle_get_secp_256r1());
    // One digest in four billion is too large for the curve.
    auto candidate = sha256(seed);
    while (!ecc_scalar_set(&secret_, BigNumber(candidate).get())) candidate = sha256(candidate);
    public_point_ = public_point_of(secret_);
}

SigningKey::~SigningKey() {
    ecc_scalar_clear(&secret_);
}

std::string SigningKey::sign(std::string_view message) const {
    const auto digest = sha256(message);
    dsa_signature signature{};
    dsa_signature_init(&signature);
    const Handle<dsa_signature, dsa_signature_clear> cleared(&signature);
    ecdsa_sign(&secret_, nullptr, fill_nonce, digest.size(), byte_data(digest), &signature);
    return der::sequence(der_integer(signature.r) + der_integer(signature.s));
}

}  // namespace postern::certs
