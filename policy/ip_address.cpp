#include "policy/ip_address.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"

namespace postern::policy {
namespace {

constexpr std::array<std::uint8_t, 12> mapped_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

}  // namespace

IpAddress IpAddress::v4(std::span<const std::uint8_t, 4> bytes) {
    IpAddress address;
    std::ranges::copy(bytes, std::ranges::copy(mapped_prefix, address.bytes_.begin()).out);
    return address;
}

IpAddress IpAddress::v6(std::span<const std::uint8_t, 16> bytes) {
    IpAddress address;
    std::ranges::copy(bytes, address.bytes_.begin());
    return address;
}

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
    // inet_aton() would stop at a space or a NUL, and ignore the rest.
    if (text.find_first_not_of("0123456789.:abcdefxABCDEFX") != std::string_view::npos) return {};
    const std::string terminated(text);
    if (std::array<std::uint8_t, 16> six{}; ::inet_pton(AF_INET6, terminated.c_str(), six.data()) == 1) return v6(six);
    if (in_addr four{}; ::inet_aton(terminated.c_str(), &four))
        return v4(std::bit_cast<std::array<std::uint8_t, 4>>(four));
    return {};
}

bool IpAddress::is_v4() const {
    return std::equal(mapped_prefix.begin(), mapped_prefix.end(), bytes_.begin());
}

std::span<const std::uint8_t> IpAddress::bytes() const {
    return std::span(bytes_).subspan(is_v4() ? mapped_prefix.size() : 0);
}

std::string IpAddress::text() const {
    std::array<char, INET6_ADDRSTRLEN> text{};
    return ::inet_ntop(is_v4() ? AF_INET : AF_INET6, bytes().data(), text.data(), text.size());
}

IpAddress IpAddress::first_bits(unsigned count) const {
    IpAddress result = *this;
    for (auto& byte : std::span(result.bytes_).last(bytes().size())) {
        const unsigned kept = std::min(count, 8U);
        byte &= static_cast<std::uint8_t>(0xff00U >> kept);
        count -= kept;
    }
    return result;
}

Network Network::of(const IpAddress& address) {
    return {address, address.is_v4() ? 32U : 128U};
}

Network Network::parse(std::string_view text) {
    text = trimmed(text);
    const auto spelling = text.substr(0, text.find('/'));
    const auto address = IpAddress::parse(spelling);
    if (!address) throw Error(fmt::format("'{}' is not an address or a range such as 10.20.0.0/16", printable(text)));
    const bool spelt_as_v6 = spelling.find(':') != std::string_view::npos;
    // Whoever writes 10.0.0.010 or 10.1/16 does not mean what a resolver makes of it.
    if (!spelt_as_v6 && spelling != address->text()) {
        throw Error(fmt::format("'{}' would be read as {}: write four decimal numbers without leading zeros", spelling,
                                address->text()));
    }
    Network network = of(*address);
    if (spelling.size() == text.size()) return network;

    const unsigned most = spelt_as_v6 ? 128 : 32;
    const unsigned least = most - network.bits;
    const auto digits = text.substr(spelling.size() + 1);
    unsigned length = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), length);
    if (error != std::errc() || end != digits.end() || length < least || length > most) {
        throw Error(fmt::format("'{}' needs a prefix length from {} to {}", printable(text), least, most));
    }
    network = {address->first_bits(length - least), length - least};
    if (network.base != *address) {
        throw Error(fmt::format("'{}' is not the start of its range: write {} for the range, or {} for one address",
                                text, network.text(), address->text()));
    }
    return network;
}

bool Network::contains(const IpAddress& address) const {
    return address.is_v4() == base.is_v4() && address.first_bits(bits) == base;
}

std::string Network::text() const {
    return is_one_address() ? base.text() : fmt::format("{}/{}", base.text(), bits);
}

}  // namespace postern::policy
