#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace postern::policy {

// An IPv4 address is held in its mapped form, so ::ffff:192.0.2.7 and 192.0.2.7 are one value.
class IpAddress {
public:
    static IpAddress v4(std::span<const std::uint8_t, 4> bytes);
    static IpAddress v6(std::span<const std::uint8_t, 16> bytes);

    // Every spelling that a resolver would take: 127.1, 0x7f000001, 0177.0.0.1, ::ffff:7f00:1. No brackets, no zone.
    static std::optional<IpAddress> parse(std::string_view text);

    bool is_v4() const;
    std::span<const std::uint8_t> bytes() const;  // 4 or 16, in network order
    std::string text() const;

    // With all but the first `count` bits of bytes() cleared.
    IpAddress first_bits(unsigned count) const;

    auto operator<=>(const IpAddress&) const = default;

private:
    std::array<std::uint8_t, 16> bytes_{};
};

// A range of addresses of one family.
struct Network {
    IpAddress base;
    unsigned bits = 0;  // of base.bytes()

    static Network of(const IpAddress& address);
    static Network parse(std::string_view text);  // "10.0.0.0/8" or one address. Throws Error.

    bool is_one_address() const { return bits == base.bytes().size() * 8; }
    bool contains(const IpAddress& address) const;
    bool contains(const Network& other) const { return bits <= other.bits && contains(other.base); }
    std::string text() const;

    auto operator<=>(const Network&) const = default;
};

}  // namespace postern::policy
