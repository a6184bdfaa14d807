#include "proxy/exchange/memory_wait.hpp"

#include <fmt/core.h>

#include "proxy/io/wakeup.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::proxy {
namespace {

// Memory is freed by other threads too, and in small steps, so looking again is cheaper than being told.
Task<> await_memory(Reactor& reactor, std::chrono::seconds most, std::function<bool()> has_memory) {
    using std::chrono::milliseconds;
    const auto deadline = Deadline::Clock::now() + most;
    Wakeup wakeup(reactor);
    Deadline pause(reactor, [&] { wakeup.ring(); });
    for (milliseconds wait{5}; !has_memory(); wait = std::min(2 * wait, milliseconds(250))) {
        if (Deadline::Clock::now() >= deadline) {
            throw Refusal::failure(
                fmt::format("the client's other transfers have taken all the memory that it may use for {} s: read or "
                            "close those first",
                            most.count()),
                503);
        }
        pause.set(wait);
        co_await wakeup.rings();
    }
}

}  // namespace

Task<> await_memory_for_request(const Account& account) {
    return await_memory(account.reactor(), limits::memory_wait_time,
                        [&account] { return account.allows(Allowance::new_requests); });
}

Task<> reserve_for_body(const Account& account, BodyRelay& body, std::size_t size) {
    // It leaves room for the client's other requests, unless it never could.
    const auto fits = [&account, size] {
        return account.allows(Allowance::new_requests, size) ||
               (account.allows(Allowance::early_windows) && account.allows(Allowance::connections, size));
    };
    auto waiting = await_memory(account.reactor(), limits::gather_time, fits);
    co_await waiting;
    body.reserve(size);
}

}  // namespace postern::proxy
