#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/policy.hpp"

namespace postern::gateway {

// A worker asks for this page followed by the host under which it knows the gateway.
constexpr std::string_view profile_path = "/postern/v1/profile/";

// What a gateway tells a grant's holder. It holds no real value, and no host that the grant does not name.
struct Profile {
    std::string authority;                        // PEM, limited to the grant's hosts
    std::string listener_authorities;             // PEM, limited to the gateway's own host
    std::vector<policy::HostPattern> terminated;  // where the gateway looks inside TLS
    std::vector<std::string> variables;           // "NAME=placeholder"
    std::vector<std::string> missing_secrets;     // granted, but the gateway has no variable for them

    static Profile parse(std::string_view json);  // throws Error
    std::string json() const;
};

}  // namespace postern::gateway
