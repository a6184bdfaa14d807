#pragma once

#include <chrono>

#include "base/limits.hpp"
#include "proxy/io/reactor.hpp"

namespace postern::proxy {

// Bounds the time that one client's bodies take from a loop at a stretch, however many there are and whatever they
// decode to. When it is spent, they queue until every other connection that is ready has had its turn.
class WorkBudget {
public:
    using Clock = std::chrono::steady_clock;

    explicit WorkBudget(Reactor& reactor)
        : refill_(reactor,
                  [this] {
                      spent_ = {};
                      call_next();
                  }),
          next_(reactor, [this] { call_next(); }) {}

    // If it gives false, `turn` is called when there is time again.
    bool has_time(Deferred& turn) {
        if (!is_spent()) return true;
        if (!turn.is_linked()) waiting_.push_back(turn);
        return false;
    }

    void spend_since(Clock::time_point start) {
        spent_ += Clock::now() - start;
        if (is_spent()) refill_.after_ready_events();
    }

private:
    bool is_spent() const { return spent_ >= limits::work_slice; }

    void call_next() {
        if (waiting_.empty() || is_spent()) return;
        waiting_.front().after_this_event();
        next_.after_this_event();
    }

    Clock::duration spent_{};
    DeferredList waiting_;
    Deferred refill_;
    Deferred next_;
};

}  // namespace postern::proxy
