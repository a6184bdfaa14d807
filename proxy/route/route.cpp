#include "proxy/route/route.hpp"

#include <fmt/core.h>

#include "policy/termination.hpp"
#include "proxy/io/wakeup.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::proxy {

Task<> authorize(Reactor& reactor, Client& client, Route& route, audit::Caller* caller) {
    route.judged_by = client.judge;
    route.verdict = client.judge->judge_connection(route.destination);
    route.approved = false;
    if (route.verdict.allowed) co_return;
    const audit::Traffic traffic{.destination = &route.destination, .caller = caller};
    co_await seek_approval(reactor, client, traffic, route.verdict);
    route.approved = true;
}

Task<> seek_approval(Reactor& reactor, Client& client, const audit::Traffic& traffic, policy::Verdict& verdict) {
    if (verdict.approvable && client.approver) {
        const policy::Verdict block = verdict;
        // What goes on record if the client hangs up first.
        verdict.reason = policy::Reason::not_approved;
        verdict.why = "the client gave up before the question was answered";
        const auto answered = std::make_shared<Wakeup>(reactor);
        client.approver->ask(traffic, block, [&verdict, waiting = std::weak_ptr(answered)](policy::Verdict answer) {
            const auto wakeup = waiting.lock();
            if (!wakeup) return;
            verdict = std::move(answer);
            wakeup->ring();
        });
        co_await answered->rings();
        // An approval opens the host. It does not spare its requests their checks.
        verdict.per_request = block.per_request;
        verdict.may_be_opaque = block.may_be_opaque;
    }
    if (!verdict.allowed) throw Refusal::blocked(verdict);
}

void put_on_record(Client& client, const audit::Traffic& traffic, const policy::Verdict& verdict) {
    if (!client.recorder->contacting(traffic, verdict)) {
        throw Refusal::failure("the audit log cannot be written, so nothing goes out", 503);
    }
}

void check_name(const Client& client, const Route& route, const policy::Destination& named, std::string_view what) {
    const policy::Destination& actual = route.destination;
    if (named.host == actual.host) return;
    // A rule for an address trusts the machine, whatever it calls itself, unless that name is denied.
    if (actual.host.address() && !policy::must_be_read(route.verdict, client.vault->binds(actual))) {
        policy::Verdict verdict = client.judge->judge_connection({named.host, actual.port});
        if (verdict.allowed || verdict.reason != policy::Reason::denied) return;
        throw Refusal::blocked(std::move(verdict));
    }
    throw Refusal::blocked(policy::Reason::name_mismatch, fmt::format("the connection is to {}, but its {} names {}",
                                                                      actual.host.text(), what, named.host.text()));
}

}  // namespace postern::proxy
