#include "policy/address_guard.hpp"

#include <algorithm>
#include <initializer_list>
#include <vector>

namespace postern::policy {
namespace {

class Networks {
public:
    Networks(std::initializer_list<std::string_view> ranges) {
        for (const auto range : ranges) ranges_.push_back(Network::parse(range));
    }

    bool contain(const IpAddress& address) const {
        return std::ranges::any_of(ranges_, [&](const Network& range) { return range.contains(address); });
    }

private:
    std::vector<Network> ranges_;
};

// IANA's special-purpose registries, multicast, all of IPv6 outside 2000::/3, and the proxy's stand-in addresses.
const Networks& special_networks() {
    static const Networks networks{
        "0.0.0.0/8",      "10.0.0.0/8",   "100.64.0.0/10",  "127.0.0.0/8",    "169.254.0.0/16", "172.16.0.0/12",
        "192.0.0.0/24",   "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15",  "198.51.100.0/24",
        "203.0.113.0/24", "224.0.0.0/3",  "::/3",           "2001::/23",      "2001:db8::/32",  "3fff::/20",
        "4000::/2",       "8000::/1",     "44.128.0.0/16"};
    return networks;
}

const Networks& metadata_addresses() {
    static const Networks networks{
        "169.254.169.254",                        // most clouds
        "169.254.170.2",   "169.254.170.23",      // AWS: ECS tasks, EKS pods
        "fd00:ec2::254",   "fd00:ec2::23",        // AWS
        "fd20:ce::254",                           // Google
        "168.63.129.16",                          // Azure
        "100.100.100.200",                        // Alibaba
        "192.0.0.192",     "fd00:c1::a9fe:a9fe",  // Oracle
        "169.254.0.23",                           // Tencent
        "169.254.42.42",   "fd00:42::42",         // Scaleway
        "fe80::a9fe:a9fe", "fd00:a9fe:a9fe::1",   // OpenStack, Akamai
    };
    return networks;
}

// Those that reach the public Internet exactly when the IPv4 address inside them does.
const Networks& nat64() {
    static const Networks networks{"64:ff9b::/96"};
    return networks;
}

const Networks& six_to_four() {
    static const Networks networks{"2002::/16"};
    return networks;
}

}  // namespace

std::optional<IpAddress> address_behind(const IpAddress& address) {
    const auto bytes = address.bytes();
    if (std::ranges::all_of(bytes, [](std::uint8_t byte) { return byte == 0; })) {
        return IpAddress::parse(address.is_v4() ? "127.0.0.1" : "::1");
    }
    if (address.is_v4()) return {};
    if (six_to_four().contain(address)) return IpAddress::v4(bytes.subspan<2, 4>());
    // Local-use NAT64 (RFC 8215), IPv4-compatible (RFC 4291) and IPv4-translated (RFC 2765) addresses.
    static const Networks never_global{"64:ff9b:1::/48", "::/96", "::ffff:0:0:0/96"};
    const bool embeds = nat64().contain(address) || never_global.contain(address);
    if (embeds && bytes[12] != 0) return IpAddress::v4(bytes.last<4>());
    return {};
}

bool is_global(const IpAddress& address) {
    if (nat64().contain(address) || six_to_four().contain(address)) {
        const auto inside = address_behind(address);
        return inside && is_global(*inside);
    }
    return !special_networks().contain(address);
}

bool is_cloud_metadata(const IpAddress& address) {
    const auto behind = address_behind(address);
    return metadata_addresses().contain(address) || (behind && metadata_addresses().contain(*behind));
}

}  // namespace postern::policy
