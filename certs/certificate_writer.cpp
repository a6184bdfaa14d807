#include "certs/certificate_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.hpp"
#include "base/digest.hpp"
#include "base/limits.hpp"
#include "base/random.hpp"
#include "certs/der.hpp"

namespace postern::certs {
namespace {

using namespace std::string_view_literals;
using der::Tag;

namespace oid {
constexpr auto common_name = "\x55\x04\x03"sv;
constexpr auto organization = "\x55\x04\x0a"sv;
constexpr auto subject_key_id = "\x55\x1d\x0e"sv;
constexpr auto key_usage = "\x55\x1d\x0f"sv;
constexpr auto subject_alt_name = "\x55\x1d\x11"sv;
constexpr auto basic_constraints = "\x55\x1d\x13"sv;
constexpr auto name_constraints = "\x55\x1d\x1e"sv;
constexpr auto authority_key_id = "\x55\x1d\x23"sv;
constexpr auto extended_key_usage = "\x55\x1d\x25"sv;
constexpr auto server_authentication = "\x2b\x06\x01\x05\x05\x07\x03\x01"sv;
constexpr auto ec_public_key = "\x2a\x86\x48\xce\x3d\x02\x01"sv;
constexpr auto p256 = "\x2a\x86\x48\xce\x3d\x03\x01\x07"sv;
constexpr auto ecdsa_with_sha256 = "\x2a\x86\x48\xce\x3d\x04\x03\x02"sv;
}  // namespace oid

// Each starts with its count of unused bits.
constexpr auto usage_sign_certificates = "\x02\x04"sv;
constexpr auto usage_digital_signature = "\x07\x80"sv;
constexpr std::size_t longest_common_name = 64;

std::string object_id(std::string_view id) {
    return der::encode(Tag::object_id, id);
}

std::string der_true() {
    return der::encode(Tag::boolean, "\xff");
}

std::string extension(std::string_view id, std::string_view value) {
    return der::sequence(object_id(id) + der::encode(Tag::octet_string, value));
}

std::string critical_extension(std::string_view id, std::string_view value) {
    return der::sequence(object_id(id) + der_true() + der::encode(Tag::octet_string, value));
}

std::string key_id_of(std::string_view public_point) {
    return sha256(public_point).substr(0, 20);  // RFC 7093, method 1
}

std::string name_part(std::string_view id, std::string_view text) {
    return der::encode(Tag::set, der::sequence(object_id(id) + der::encode(Tag::utf8_string, text)));
}

// Unique, so that nested runs do not confuse a verifier. Lower-case UTF-8 is the form that hashed folders hash.
std::string authority_name(const SigningKey& key) {
    std::string label = "postern authority ";
    for (const char byte : key_id_of(key.public_point()).substr(0, 8)) {
        label += fmt::format("{:02x}", static_cast<std::uint8_t>(byte));
    }
    return der::sequence(name_part(oid::organization, "postern") + name_part(oid::common_name, label));
}

// Verifiers would take an address in the common name for a DNS name, and hold it against the constraints.
std::string leaf_name(const policy::Host& host) {
    const bool fits = !host.address() && host.text().size() <= longest_common_name;
    return der::sequence(name_part(oid::organization, "postern") +
                         (fits ? name_part(oid::common_name, host.text()) : ""));
}

std::string network_subtree(std::string_view base, unsigned prefix_bits) {
    std::string range(base);
    while (range.size() < 2 * base.size()) {
        const unsigned bits = std::min(prefix_bits, 8U);
        range += static_cast<char>(0xff00U >> bits);
        prefix_bits -= bits;
    }
    return der::sequence(der::encode(Tag::ip_address, range));
}

// A kind of name that no constraint mentions is unlimited (RFC 5280, 4.2.1.10), so unused kinds are shut explicitly.
std::string name_constraints(const NameScope& scope) {
    std::string permitted;
    std::string excluded;
    if (!scope.any_name) {
        for (const auto& domain : scope.domains) permitted += der::sequence(der::encode(Tag::dns_name, domain));
        // Verifiers disagree on what excluding the empty name means. Permitting a reserved one is the same to all.
        if (scope.domains.empty()) permitted += der::sequence(der::encode(Tag::dns_name, "invalid"));
    }
    for (const auto& [base, bits] : scope.networks) permitted += network_subtree(as_text(base.bytes()), bits);
    for (const std::size_t size : {4U, 16U}) {
        const auto in_family = [size](const auto& network) { return network.base.bytes().size() == size; };
        if (std::ranges::none_of(scope.networks, in_family)) excluded += network_subtree(std::string(size, '\0'), 0);
    }
    return der::sequence((permitted.empty() ? "" : der::encode(Tag::field_0, permitted)) +
                         (excluded.empty() ? "" : der::encode(Tag::field_1, excluded)));
}

struct Subject {
    std::string name;
    std::string_view public_point;
    std::chrono::days lifetime;
    std::string extensions;
};

std::string signed_certificate(const SigningKey& issuer, const Subject& subject,
                               std::chrono::system_clock::time_point now) {
    const auto version_3 = der::encode(Tag::field_0, der::encode(Tag::integer, "\x02"));
    const auto serial = der::encode(Tag::integer, '\x01' + random_bytes(15));
    const auto algorithm = der::sequence(object_id(oid::ecdsa_with_sha256));
    const auto validity =
        der::sequence(der::time(now - limits::certificate_backdating) + der::time(now + subject.lifetime));
    const auto public_key = der::sequence(der::sequence(object_id(oid::ec_public_key) + object_id(oid::p256)) +
                                          der::bit_string(subject.public_point));
    const auto extensions =
        subject.extensions + extension(oid::extended_key_usage, der::sequence(object_id(oid::server_authentication))) +
        extension(oid::subject_key_id, der::encode(Tag::octet_string, key_id_of(subject.public_point))) +
        extension(oid::authority_key_id,
                  der::sequence(der::encode(Tag::key_identifier, key_id_of(issuer.public_point()))));
    const auto body = der::sequence(version_3 + serial + algorithm + authority_name(issuer) + validity + subject.name +
                                    public_key + der::encode(Tag::field_3, der::sequence(extensions)));
    return der::sequence(body + algorithm + der::bit_string(issuer.sign(body)));
}

}  // namespace

std::string write_authority_certificate(const SigningKey& key, const NameScope& scope,
                                        std::chrono::system_clock::time_point now) {
    const auto signs_only_leaves = der::sequence(der_true() + der::encode(Tag::integer, "\0"sv));
    auto extensions = critical_extension(oid::basic_constraints, signs_only_leaves) +
                      critical_extension(oid::key_usage, der::encode(Tag::bit_string, usage_sign_certificates));
    if (scope != NameScope::everything()) {
        extensions += critical_extension(oid::name_constraints, name_constraints(scope));
    }
    return signed_certificate(key, {authority_name(key), key.public_point(), limits::authority_lifetime, extensions},
                              now);
}

std::string write_leaf_certificate(const SigningKey& issuer, const policy::Host& host, std::string_view public_point,
                                   std::chrono::system_clock::time_point now) {
    const auto name = host.address() ? der::encode(Tag::ip_address, as_text(host.address()->bytes()))
                                     : der::encode(Tag::dns_name, host.text());
    const auto extensions = critical_extension(oid::basic_constraints, der::sequence("")) +
                            critical_extension(oid::key_usage, der::encode(Tag::bit_string, usage_digital_signature)) +
                            extension(oid::subject_alt_name, der::sequence(name));
    return signed_certificate(issuer, {leaf_name(host), public_point, limits::leaf_lifetime, extensions}, now);
}

}  // namespace postern::certs
