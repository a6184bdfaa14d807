#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gateway/grants/profile.hpp"
#include "policy/judge.hpp"
#include "proxy/masking/vault/vault.hpp"
#include "proxy/route/routing.hpp"

namespace postern::gateway {

// A worker's side of a gateway.
struct GatewayLink {
    proxy::ParentProxy gateway;  // its login holds the grant
    Profile profile;
    bool grant_names_repos = false;
    std::optional<std::chrono::sys_seconds> grant_expires;

    // Shows the gateway the grant in $POSTERN_GRANT. Throws Error, without the grant.
    static GatewayLink open(const std::string& url);

    std::vector<masking::PlaceholderVariable> placeholders() const;

    // Like `local`, but it also looks into the connections that the gateway looks into. Otherwise a request that the
    // gateway blocks inside one would go unreported here.
    std::shared_ptr<const policy::Judge> judge(std::shared_ptr<const policy::Judge> local) const;
};

}  // namespace postern::gateway
