#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "policy/ip_address.hpp"

namespace postern::policy {

// A name or an address in its one canonical spelling: lower case, punycode, no trailing dot, no brackets.
class Host {
public:
    static std::optional<Host> parse(std::string_view text);
    explicit Host(const IpAddress& address);

    const std::string& text() const { return text_; }
    const std::optional<IpAddress>& address() const { return address_; }

    auto operator<=>(const Host&) const = default;

private:
    Host() = default;

    std::string text_;
    std::optional<IpAddress> address_;
};

// 1 to 65535, in decimal digits.
std::optional<std::uint16_t> parse_port(std::string_view text);

struct Destination {
    Host host;
    std::uint16_t port = 0;

    // Parses "host:port" or "[v6]:port". The port may be left out only if there is a default.
    static std::optional<Destination> parse(std::string_view authority, std::optional<std::uint16_t> default_port = {});

    std::string text() const;  // "host:port", with brackets round an IPv6 address

    auto operator<=>(const Destination&) const = default;
};

}  // namespace postern::policy
