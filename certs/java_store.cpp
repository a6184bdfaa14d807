#include "certs/java_store.hpp"

#include <boost/endian/conversion.hpp>
#include <fmt/core.h>

#include <vector>

#include "base/bytes.hpp"
#include "base/digest.hpp"
#include "certs/der.hpp"

namespace postern::certs {
namespace {

using namespace std::string_view_literals;

// The layout: magic and version, a count, the entries, and a SHA-1 over the password, a fixed phrase and all that.
constexpr auto jks_magic = "\xfe\xed\xfe\xed\0\0\0\2"sv;
constexpr auto jks_digest_prefix = "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite"sv;
constexpr std::size_t jks_head_size = jks_magic.size() + 4;
constexpr std::size_t jks_digest_size = 20;
constexpr std::size_t jks_trusted_certificate = 2;

template <std::size_t Size>
std::string jks_number(std::uint64_t number) {
    std::string bytes(Size, '\0');
    boost::endian::endian_store<std::uint64_t, Size, boost::endian::order::big>(writable_bytes(bytes), number);
    return bytes;
}

std::string jks_text(std::string_view text) {
    return jks_number<2>(text.size()).append(text);
}

// The number keeps aliases apart, also when one run is inside another.
std::string jks_entry(std::size_t number, std::string_view certificate_der) {
    const auto creation_time = jks_number<8>(0);
    return (jks_number<4>(jks_trusted_certificate) + jks_text(fmt::format("postern-{}", number)) + creation_time +
            jks_text("X.509") + jks_number<4>(certificate_der.size()))
        .append(certificate_der);
}

// The path may be a link that a command planted, to a hidden store with private keys. That must not be copied.
bool is_jks_of_certificates(std::string_view store) {
    if (!store.starts_with(jks_magic)) return false;
    std::size_t at = jks_magic.size();
    const auto number = [&](std::size_t size) {
        std::size_t value = 0;
        for (const char byte : store.substr(std::min(at, store.size()), size))
            value = (value << 8U) | static_cast<unsigned char>(byte);
        at += size;
        return value;
    };
    const auto skip_counted = [&](std::size_t count_size) {
        const auto size = number(count_size);
        at += size;
    };
    for (auto left = number(4); left > 0; --left) {
        if (number(4) != jks_trusted_certificate) return false;
        skip_counted(2);  // alias
        at += 8;          // creation time
        skip_counted(2);  // type
        skip_counted(4);  // certificate
    }
    return at + jks_digest_size == store.size();
}

// Changes the store in place, because a copy would cost each launch 0.1 ms.
std::string jks_with(std::string store, std::span<const std::string> added) {
    std::size_t count = boost::endian::load_big_u32(byte_data(store) + jks_magic.size());
    store.resize(store.size() - jks_digest_size);
    store.replace(0, jks_head_size,
                  std::string(jks_digest_prefix).append(jks_magic) + jks_number<4>(count + added.size()));
    for (const auto& certificate : added) store += jks_entry(count++, certificate);
    store += sha1(store);
    store.erase(0, jks_digest_prefix.size());
    return store;
}

// RFC 7292, 4.2.3: a certificate bag is this identifier, then the certificate in an octet string in field 0.
std::vector<std::string_view> pkcs12_certificates(std::string_view store) {
    constexpr auto x509_bag = "\x06\x0a\x2a\x86\x48\x86\xf7\x0d\x01\x09\x16\x01"sv;
    std::vector<std::string_view> certificates;
    for (auto at = store.find(x509_bag); at != std::string_view::npos; at = store.find(x509_bag, at + 1)) {
        const auto field = der::values_in(store.substr(at + x509_bag.size()));
        const auto octets = der::values_in(field.empty() ? ""sv : field.front().content);
        if (!octets.empty()) certificates.push_back(octets.front().content);
    }
    return certificates;
}

}  // namespace

std::optional<std::string> java_store_with(std::string store, std::span<const std::string> added) {
    if (is_jks_of_certificates(store)) return jks_with(std::move(store), added);
    std::string entries;
    std::size_t count = 0;
    for (const auto certificate : pkcs12_certificates(store)) entries += jks_entry(count++, certificate);
    if (count == 0) return std::nullopt;
    return jks_with(std::string(jks_magic) + jks_number<4>(count) + entries + std::string(jks_digest_size, '\0'),
                    added);
}

}  // namespace postern::certs
