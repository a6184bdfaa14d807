#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "policy/host.hpp"

namespace postern::policy {

// What a pattern is for decides what it means without a port, and how wide it may be.
enum class Purpose : std::uint8_t {
    allow,   // ports 443 and 80; no wildcard over a public suffix
    deny,    // every port; `*` covers addresses too
    secret,  // every port; no wildcard over a public suffix, and no `*`
};

struct Ports {
    enum class Kind : std::uint8_t { web, one, all };

    Kind kind = Kind::web;
    std::uint16_t number = 0;  // of `one`

    bool contains(std::uint16_t port) const;
    bool contains(const Ports& other) const;

    auto operator<=>(const Ports&) const = default;
};

// A set of destinations: example.com, *.example.com:8443, results-*.example.com, 192.0.2.0/24:*, https://example.com/,
// *.
struct HostPattern {
    enum class Kind : std::uint8_t { name, below_name, network, every_name, everything };

    Kind kind = Kind::name;
    std::string name;  // of `name` and `below_name`: canonical, without "*."
    Network network;   // of `network`
    Ports ports;
    std::string labels;  // of `below_name`: what stands before `name`, as "results-*"; empty for anything

    static HostPattern parse(std::string_view text, Purpose purpose);  // throws Error
    static HostPattern of(const Destination& destination);

    bool matches(const Destination& destination) const;
    bool covers(const HostPattern& other) const;

    // The shortest spelling that parses back to this pattern.
    std::string text(Purpose purpose) const;

    auto operator<=>(const HostPattern&) const = default;
};

// Whether `text` fits HostPattern::labels, where a * never stands for a dot.
bool labels_match(const std::string& labels, std::string_view text);

}  // namespace postern::policy
