#pragma once

#include <optional>

#include "policy/ip_address.hpp"

namespace postern::policy {

// The other address that a connection to this one ends up at: the IPv4 address inside a NAT64, 6to4 or
// IPv4-compatible one, and loopback for 0.0.0.0 and ::.
std::optional<IpAddress> address_behind(const IpAddress& address);

// Both look at the address behind too.
bool is_global(const IpAddress& address);
bool is_cloud_metadata(const IpAddress& address);

}  // namespace postern::policy
