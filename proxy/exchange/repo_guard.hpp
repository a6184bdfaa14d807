#pragma once

#include <functional>

#include "policy/repos/repo_judge.hpp"
#include "proxy/exchange/body_relay.hpp"
#include "proxy/exchange/lfs_tickets.hpp"
#include "proxy/origin/origin_pool.hpp"
#include "proxy/route/traffic_record.hpp"

namespace postern::proxy {

// One request to a code host: gathers what policy::RepoJudge asks for, and refuses other people's credentials.
class RepoGuard {
public:
    // The parts of the exchange, which must outlive the guard.
    struct Request {
        OriginPool* origins;
        std::shared_ptr<const Route> route;
        const TrafficRecord* record;
        http::RequestHead* head;
        BodyRelay* body;
        std::function<Task<>(std::size_t)> await_body;  // until so many bytes are waiting, or all have come
    };

    static bool applies_to(const Route& route);
    explicit RepoGuard(Request request);

    // Before any secret is swapped in. Throws Refusal.
    Task<> check();

    // The filter, null if none is needed, comes after masking.
    std::unique_ptr<http::BodyFilter> filter_reply(http::ResponseHead& head) const;

private:
    void refuse_other_ways_in(LfsTicket ticket) const;
    Task<> judge();
    Task<std::string> read_json();
    Task<std::string> read_more_of_push();
    Refusal refusal(policy::Verdict verdict) const;

    Request request_;
    std::shared_ptr<const policy::Judge> judged_by_;
    const policy::RepoJudge* judge_;  // part of judged_by_
    policy::LfsBatch batch_ = policy::LfsBatch::none;
    std::size_t push_bytes_ = 0;
    bool read_all_ = false;
};

}  // namespace postern::proxy
