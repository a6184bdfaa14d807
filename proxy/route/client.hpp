#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string_view>

#include "audit/recorder.hpp"
#include "base/limits.hpp"
#include "certs/authority.hpp"
#include "policy/judge.hpp"
#include "proxy/masking/vault/vault.hpp"

namespace postern::proxy {

class MemoryBudget;
class WorkBudget;

class TokenCaller;

// Decides on a destination whose block is approvable.
class Approver {
public:
    virtual ~Approver() = default;

    // Calls `answer` once, on the loop's thread, now or later, with the verdict that takes the block's place.
    virtual void ask(const audit::Traffic& traffic, const policy::Verdict& block,
                     std::function<void(policy::Verdict)> answer) = 0;
};

// All that the proxy knows of whoever it serves: a run has one, the gateway one for each grant and loop.
// The proxy reads the members afresh for each request, so its owner may replace them from the loop's thread.
// Origin connections are never shared between clients.
struct Client {
    std::shared_ptr<const policy::Judge> judge;
    std::shared_ptr<masking::Vault> vault;
    std::shared_ptr<audit::Recorder> recorder;
    std::shared_ptr<certs::Authority> authority;                   // may be null if no host is ever terminated
    std::shared_ptr<Approver> approver;                            // null: the answer is no
    std::optional<std::chrono::system_clock::time_point> expires;  // when its grant ends
    bool ends_at_expiry = true;         // its connections are closed then; false where a gateway further on does that
    audit::ProcessFinder find_process;  // may be empty
    // If set, hears of each stand-in address that is given out, while the process that asked is still waiting.
    std::function<void(const ConnectionEnds& query, const policy::IpAddress& answer)> on_lookup;
    std::shared_ptr<TokenCaller> token_caller;  // null: requests that return tokens are refused
    // The proxy's own note of the hosts and TLS libraries, hashed, for which the authority has been accepted.
    std::set<std::size_t> accepted_certificate;

    std::shared_ptr<MemoryBudget> memory;  // null: the proxy makes one
    std::shared_ptr<WorkBudget> work;      // made by the proxy
    std::size_t most_origin_connections = limits::connections + limits::idle_origin_connections;
    std::size_t origin_connections = 0;  // counted by the proxy
};

// Whom a connection to the proxy port belongs to.
struct Admission {
    std::shared_ptr<Client> client;  // null if refused
    std::shared_ptr<void> seat;      // kept for as long as the connection is open, so the gate can count them
    int status = 407;                // of a refusal
    std::string why;
};

// Called on the loop's thread with the proxy login: "USER:PASSWORD", a password alone, or nothing.
using Gate = std::function<Admission(std::string_view login)>;

}  // namespace postern::proxy
