#pragma once

#include <coroutine>

#include "proxy/io/deadline.hpp"
#include "proxy/io/reactor.hpp"
#include "proxy/io/task.hpp"

namespace postern::proxy {

// Lets a callback wake one coroutine, which goes on once the callback's stack has unwound. A ring that comes before
// the wait is kept for it.
class Wakeup {
public:
    explicit Wakeup(Reactor& reactor) : resume_(reactor, [this] { std::exchange(waiter_, {}).resume(); }) {}

    void ring() {
        rung_ = true;
        if (waiter_) resume_.after_this_event();
    }

    auto rings() {
        struct Awaiter {
            Wakeup& wakeup;
            bool await_ready() const { return wakeup.rung_; }
            void await_suspend(std::coroutine_handle<> waiter) { wakeup.waiter_ = waiter; }
            void await_resume() { wakeup.rung_ = false; }
        };
        return Awaiter{*this};
    }

private:
    Deferred resume_;
    std::coroutine_handle<> waiter_;
    bool rung_ = false;
};

// Runs `task` to its end, or stops it when the time is up. If this gives true, the task has its result().
template <typename Value>
Task<bool> finishes_within(Reactor& reactor, Deadline::Clock::duration time, Task<Value>& task) {
    Wakeup wakeup(reactor);
    Deadline deadline(reactor, [&] { wakeup.ring(); });
    task.start([&] { wakeup.ring(); });
    if (!task.done()) deadline.set(time);
    co_await wakeup.rings();
    if (task.done()) co_return true;
    task = {};
    co_return false;
}

}  // namespace postern::proxy
