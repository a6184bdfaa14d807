#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <vector>

#include "base/fd.hpp"
#include "gateway/server/loop_thread.hpp"
#include "gateway/server/metrics.hpp"

namespace postern::gateway {

// The one thread of a gateway that writes no log and reads no file, and so cannot get stuck. It takes the signals, and
// ends the process with 125 if a loop stands still or a shutdown overruns.
class Watchdog {
public:
    using OnSignal = std::function<void(Watchdog& watchdog, int signal)>;

    // Blocks the signals for this thread and those that it starts later. Callbacks come from the watchdog's thread.
    Watchdog(Metrics& metrics, OnSignal on_signal, LoopThread::OnFailure on_failure);

    // For as long as the result lives. Call it on the loop's thread.
    [[nodiscard]] proxy::EventLoop::Subscription watch(proxy::EventLoop& loop);

    // Never puts an earlier time off. Any thread may call it.
    void expect_exit_within(std::chrono::seconds time);

private:
    struct Pulse;

    void serve(proxy::EventLoop& loop, const OnSignal& on_signal);
    void tick(proxy::EventLoop& loop, proxy::EventLoop::Subscription& next);

    Metrics* metrics_;
    Fd signals_;
    std::mutex mutex_;
    std::vector<std::weak_ptr<std::atomic<std::int64_t>>> missed_beats_;
    std::optional<std::int64_t> ticks_to_exit_;
    LoopThread thread_;
};

}  // namespace postern::gateway
