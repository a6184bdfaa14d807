#pragma once

#include <span>
#include <string_view>

#include "policy/host.hpp"
#include "policy/verdict.hpp"

namespace postern::policy {

struct RepoJudge;

// Decides, and does nothing else. Safe to share between threads.
class Judge {
public:
    virtual ~Judge() = default;

    // Before any lookup. An approvable block also says whether the connection would be judged per request.
    virtual Verdict judge_connection(const Destination& destination) const = 0;

    // For each request on a connection whose verdict said `per_request`. `target` is the raw path and query.
    // The block is approvable only where the connection's was, so an approval of the connection lifts it too.
    virtual Verdict judge_request(const Destination& destination, std::string_view method,
                                  std::string_view target) const = 0;

    // For each address that an allowed destination resolved to. `own` are the addresses of this machine.
    virtual Verdict judge_address(const Destination& destination, const IpAddress& address,
                                  std::span<const IpAddress> own) const = 0;

    // For each request to a code host that judge_request() has allowed. Null if there is nothing more to judge.
    virtual const RepoJudge* repos() const { return nullptr; }
};

}  // namespace postern::policy
