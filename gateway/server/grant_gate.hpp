#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "gateway/grants/profile.hpp"
#include "gateway/server/configuration.hpp"
#include "gateway/server/seats.hpp"
#include "proxy/route/client.hpp"

namespace postern::gateway {

// One grant on one loop. A gateway without keys has a single one, whose grant is empty.
struct GrantClient : proxy::Client {
    Grant grant;
    GatewayKey key;  // that signed the grant
    std::chrono::steady_clock::time_point last_admitted;

    // Sets the judge and the vault.
    void follow(const Configuration& configuration);

    // `gateway` is the host under which the grant's holder knows this gateway.
    Profile profile(const Configuration& configuration, const policy::Host& gateway) const;
};

// Turns grants into clients for one loop, checking each signature once.
class GrantGate {
public:
    GrantGate(std::shared_ptr<const Configuration> configuration, Seats& seats, audit::AuditLog& log,
              LoopCounters& counters);

    proxy::Admission admit(std::string_view login);

    // The pages that a client may ask the gateway itself for.
    std::optional<std::string> page(const proxy::Client& client, std::string_view path) const;

    // What the listener presents to a client that asks for `host`.
    certs::Leaf certificate(const policy::Host& host);

    // Returns the clients whose grants hold no longer.
    std::vector<std::shared_ptr<proxy::Client>> reload(std::shared_ptr<const Configuration> configuration);

    void forget_idle(std::chrono::seconds idle_time);

private:
    proxy::Admission refuse(const GrantRefusal& refusal);
    std::variant<Grant, GrantRefusal> check(std::string_view token) const;
    std::shared_ptr<GrantClient> make_client(Grant grant);

    std::shared_ptr<const Configuration> configuration_;
    Seats* seats_;
    audit::AuditLog* log_;
    LoopCounters* counters_;
    std::unordered_map<std::string, std::shared_ptr<GrantClient>> clients_;  // by token
    std::size_t forget_at_size_;
    std::map<std::string, std::shared_ptr<certs::Authority>> authorities_;  // by their key's seed
    std::optional<certs::Authority> listener_authority_;
    std::optional<certs::CertificateChain> listener_chain_;
};

}  // namespace postern::gateway
