#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "cli/gateway/grant_client.hpp"
#include "cli/gateway/seats.hpp"

namespace postern {

// Turns grants into clients for one loop, checking each signature once.
class GrantGate {
public:
    GrantGate(std::shared_ptr<const Configuration> configuration, Seats& seats, AuditLog& log, LoopCounters& counters);

    Admission admit(std::string_view login);

    // The pages that a client may ask the gateway itself for.
    std::optional<std::string> page(const Client& client, std::string_view path) const;

    // What the listener presents to a client that asks for `host`.
    Leaf certificate(const Host& host);

    // Returns the clients whose grants hold no longer.
    std::vector<std::shared_ptr<Client>> reload(std::shared_ptr<const Configuration> configuration);

    void forget_idle(std::chrono::seconds idle_time);

private:
    Admission refuse(const GrantRefusal& refusal);
    std::variant<Grant, GrantRefusal> check(std::string_view token) const;
    std::shared_ptr<GrantClient> make_client(Grant grant);

    std::shared_ptr<const Configuration> configuration_;
    Seats* seats_;
    AuditLog* log_;
    LoopCounters* counters_;
    std::unordered_map<std::string, std::shared_ptr<GrantClient>> clients_;  // by token
    std::size_t forget_at_size_;
    std::map<std::string, std::shared_ptr<Authority>> authorities_;  // by their key's seed
    std::optional<Authority> listener_authority_;
    std::optional<CertificateChain> listener_chain_;
};

}  // namespace postern
