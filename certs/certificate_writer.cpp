#include "certs/certificate_writer.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/core_names.h>
#include <openssl/param_build.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>

#include "base/bytes.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/random.hpp"

namespace postern::certs {
namespace {

using Certificate = Handle<X509, X509_free>;
using BigNumber = Handle<BIGNUM, BN_clear_free>;

constexpr std::size_t longest_common_name = 64;
constexpr std::size_t key_id_bytes = 20;  // RFC 7093, method 1
constexpr std::size_t point_bytes = 65;

void must(bool succeeded) {
    if (!succeeded) throw Error("OpenSSL cannot make a certificate or its key");
}

BigNumber number_of(std::string_view bytes) {
    BigNumber number(BN_bin2bn(byte_data(bytes), static_cast<int>(bytes.size()), nullptr));
    must(number != nullptr);
    return number;
}

std::string key_id_of(const P256Key& key) {
    return sha256_hex(key.public_point).substr(0, 2 * key_id_bytes);
}

// Unique, so that nested runs do not confuse a verifier. Lower-case UTF-8 is the form that hashed folders hash.
std::string authority_name(const P256Key& key) {
    return "postern authority " + key_id_of(key).substr(0, 16);
}

void fill_name(X509_NAME* name, const std::string& common_name) {
    const auto add = [name](int field, std::string_view text) {
        must(X509_NAME_add_entry_by_NID(name, field, V_ASN1_UTF8STRING, byte_data(text), static_cast<int>(text.size()),
                                        -1, 0));
    };
    add(NID_organizationName, "postern");
    if (!common_name.empty()) add(NID_commonName, common_name);
}

// `value` is in the syntax of x509v3_config(5). No canonical host has a comma.
void add_extension(X509* certificate, int id, const std::string& value) {
    const Handle<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_nconf_nid(nullptr, nullptr, id, value.c_str()));
    must(extension && X509_add_ext(certificate, extension.get(), -1));
}

std::string address_text(std::string_view bytes) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    return ::inet_ntop(bytes.size() == 4 ? AF_INET : AF_INET6, bytes.data(), text.data(), text.size());
}

std::string network_subtree(std::string_view base, unsigned prefix_bits) {
    std::string mask;
    while (mask.size() < base.size()) {
        const unsigned bits = std::min(prefix_bits, 8U);
        mask += static_cast<char>(0xff00U >> bits);
        prefix_bits -= bits;
    }
    return fmt::format("IP:{}/{}", address_text(base), address_text(mask));
}

// A kind of name that no constraint mentions is unlimited (RFC 5280, 4.2.1.10), so unused kinds are shut explicitly.
std::string name_constraints(const NameScope& scope) {
    std::string text = "critical";
    if (!scope.any_name) {
        for (const auto& domain : scope.domains) text += ",permitted;DNS:" + domain;
        // Verifiers disagree on what excluding the empty name means. Permitting a reserved one is the same to all.
        if (scope.domains.empty()) text += ",permitted;DNS:invalid";
    }
    for (const auto& [base, bits] : scope.networks)
        text += ",permitted;" + network_subtree(as_text(base.bytes()), bits);
    for (const std::size_t size : {4U, 16U}) {
        const auto in_family = [size](const auto& network) { return network.base.bytes().size() == size; };
        if (std::ranges::none_of(scope.networks, in_family))
            text += ",excluded;" + network_subtree(std::string(size, '\0'), 0);
    }
    return text;
}

// X509_set_pubkey() would take the key through OpenSSL's encoders and decoders, which costs a millisecond.
void set_public_key(X509* certificate, const P256Key& key) {
    must(X509_PUBKEY_set0_param(X509_get_X509_PUBKEY(certificate), OBJ_nid2obj(NID_X9_62_id_ecPublicKey), V_ASN1_OBJECT,
                                OBJ_nid2obj(NID_X9_62_prime256v1),
                                static_cast<unsigned char*>(OPENSSL_memdup(key.public_point.data(), point_bytes)),
                                point_bytes));
}

Certificate begin_certificate(const std::string& common_name, const P256Key& key,
                              std::chrono::system_clock::time_point now, std::chrono::days lifetime) {
    using Clock = std::chrono::system_clock;
    Certificate certificate(X509_new());
    X509* made = certificate.get();
    must(made && X509_set_version(made, X509_VERSION_3) &&
         BN_to_ASN1_INTEGER(number_of('\x01' + random_bytes(15)).get(), X509_get_serialNumber(made)) &&
         ASN1_TIME_set(X509_getm_notBefore(made), Clock::to_time_t(now - limits::certificate_backdating)) &&
         ASN1_TIME_set(X509_getm_notAfter(made), Clock::to_time_t(now + lifetime)));
    fill_name(X509_get_subject_name(made), common_name);
    set_public_key(made, key);
    add_extension(made, NID_ext_key_usage, "serverAuth");
    add_extension(made, NID_subject_key_identifier, key_id_of(key));
    return certificate;
}

std::string signed_by(const P256Key& issuer, X509* certificate) {
    fill_name(X509_get_issuer_name(certificate), authority_name(issuer));
    const Handle<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> id(
        s2i_ASN1_OCTET_STRING(nullptr, nullptr, key_id_of(issuer).c_str()));
    AUTHORITY_KEYID identifier{.keyid = id.get()};
    must(id && X509_add1_ext_i2d(certificate, NID_authority_key_identifier, &identifier, 0, X509V3_ADD_DEFAULT) == 1 &&
         X509_sign(certificate, issuer.handle.get(), EVP_sha256()) > 0);
    std::string der(std::max(i2d_X509(certificate, nullptr), 0), '\0');
    auto* end = writable_bytes(der);
    must(!der.empty() && i2d_X509(certificate, &end) > 0);
    return der;
}

}  // namespace

P256Key::P256Key(std::string_view seed) : public_point(point_bytes, '\0') {
    const Handle<EC_GROUP, EC_GROUP_free> curve(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1));
    must(curve != nullptr);
    // One digest in four billion is too large for the curve.
    auto digest = sha256(seed);
    while (BN_cmp(number_of(digest).get(), EC_GROUP_get0_order(curve.get())) >= 0) digest = sha256(digest);
    const auto secret = number_of(digest);
    const Handle<EC_POINT, EC_POINT_free> point(EC_POINT_new(curve.get()));
    must(point && EC_POINT_mul(curve.get(), point.get(), secret.get(), nullptr, nullptr, nullptr) &&
         EC_POINT_point2oct(curve.get(), point.get(), POINT_CONVERSION_UNCOMPRESSED, writable_bytes(public_point),
                            point_bytes, nullptr));

    const Handle<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free> builder(OSSL_PARAM_BLD_new());
    must(builder &&
         OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, SN_X9_62_prime256v1, 0) &&
         OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_PRIV_KEY, secret.get()) &&
         OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, public_point.data(), point_bytes));
    const Handle<OSSL_PARAM, OSSL_PARAM_free> parts(OSSL_PARAM_BLD_to_param(builder.get()));
    const Handle<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(EVP_PKEY_CTX_new_from_name(nullptr, "EC", nullptr));
    EVP_PKEY* key = nullptr;
    must(parts && context && EVP_PKEY_fromdata_init(context.get()) == 1 &&
         EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_KEYPAIR, parts.get()) == 1);
    handle.reset(key);
}

std::string write_authority_certificate(const P256Key& key, const NameScope& scope,
                                        std::chrono::system_clock::time_point now) {
    const auto certificate = begin_certificate(authority_name(key), key, now, limits::authority_lifetime);
    add_extension(certificate.get(), NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
    add_extension(certificate.get(), NID_key_usage, "critical,keyCertSign");
    if (scope != NameScope::everything())
        add_extension(certificate.get(), NID_name_constraints, name_constraints(scope));
    return signed_by(key, certificate.get());
}

std::string write_leaf_certificate(const P256Key& issuer, const policy::Host& host, const P256Key& key,
                                   std::chrono::system_clock::time_point now) {
    // Verifiers would take an address in the common name for a DNS name, and hold it against the constraints.
    const bool fits = !host.address() && host.text().size() <= longest_common_name;
    const auto certificate = begin_certificate(fits ? host.text() : "", key, now, limits::leaf_lifetime);
    add_extension(certificate.get(), NID_basic_constraints, "critical,CA:FALSE");
    add_extension(certificate.get(), NID_key_usage, "critical,digitalSignature");
    add_extension(certificate.get(), NID_subject_alt_name,
                  host.address() ? "IP:" + address_text(as_text(host.address()->bytes())) : "DNS:" + host.text());
    return signed_by(issuer, certificate.get());
}

}  // namespace postern::certs
