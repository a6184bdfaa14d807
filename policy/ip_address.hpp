#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <span>
#include <string>

namespace postern {

// An IPv4 address is held in its mapped form, so ::ffff:192.0.2.7 and 192.0.2.7 are one value.
class IpAddress {
public:
    static IpAddress v4(std::span<const std::uint8_t, 4> bytes);
    static IpAddress v6(std::span<const std::uint8_t, 16> bytes);

    bool is_v4() const;
    std::span<const std::uint8_t> bytes() const;  // 4 or 16, in network order
    std::string text() const;

    auto operator<=>(const IpAddress&) const = default;

private:
    std::array<std::uint8_t, 16> bytes_{};
};

}  // namespace postern
