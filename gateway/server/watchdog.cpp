#include "gateway/server/watchdog.hpp"

#include <fmt/core.h>
#include <sys/signalfd.h>

#include <csignal>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/process/exit_codes.hpp"
#include "base/say.hpp"
#include "base/timed_write.hpp"

namespace postern::gateway {
namespace {

// Time is counted in these, so that a machine that was suspended does not look stuck.
constexpr std::chrono::seconds watchdog_tick{1};

Fd take_gateway_signals() {
    sigset_t signals{};
    ::sigemptyset(&signals);
    for (const int number : {SIGHUP, SIGINT, SIGTERM}) ::sigaddset(&signals, number);
    ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    return Fd(checked(::signalfd(-1, &signals, SFD_CLOEXEC), "cannot watch for signals"));
}

[[noreturn]] void end_stuck_gateway(std::string_view what) {
    say_if_read(fmt::format("{}{}", what, takes_output(STDOUT_FILENO) ? "" : ": nobody reads its stdout"));
    ::_exit(exit_code::refused);
}

}  // namespace

struct Watchdog::Pulse {
    void beat(proxy::EventLoop& loop) {
        *missed = 0;
        next = loop.after(watchdog_tick, [this, &loop] { beat(loop); });
    }

    std::shared_ptr<std::atomic<std::int64_t>> missed = std::make_shared<std::atomic<std::int64_t>>();
    proxy::EventLoop::Subscription next;
};

Watchdog::Watchdog(Metrics& metrics, OnSignal on_signal, LoopThread::OnFailure on_failure)
    : metrics_(&metrics),
      signals_(take_gateway_signals()),
      thread_([this, on_signal = std::move(on_signal)](proxy::EventLoop& loop) { serve(loop, on_signal); },
              std::move(on_failure)) {}

proxy::EventLoop::Subscription Watchdog::watch(proxy::EventLoop& loop) {
    auto pulse = std::make_shared<Pulse>();
    pulse->beat(loop);
    const std::scoped_lock lock(mutex_);
    missed_beats_.push_back(pulse->missed);
    return pulse;
}

void Watchdog::expect_exit_within(std::chrono::seconds time) {
    const std::scoped_lock lock(mutex_);
    ticks_to_exit_ = std::min<std::int64_t>(ticks_to_exit_.value_or(INT64_MAX), time / watchdog_tick);
}

void Watchdog::serve(proxy::EventLoop& loop, const OnSignal& on_signal) {
    const auto taking = loop.when_readable(signals_.get(), [&] {
        signalfd_siginfo signal{};
        if (::read(signals_.get(), &signal, sizeof signal) > 0) on_signal(*this, static_cast<int>(signal.ssi_signo));
    });
    proxy::EventLoop::Subscription next;
    tick(loop, next);
    loop.run();
}

void Watchdog::tick(proxy::EventLoop& loop, proxy::EventLoop::Subscription& next) {
    const std::scoped_lock lock(mutex_);
    std::int64_t most_missed = 0;
    for (const auto& each : missed_beats_) {
        if (const auto missed = each.lock()) most_missed = std::max(most_missed, (*missed)++);
    }
    metrics_->stalled = most_missed * watchdog_tick >= limits::stalled_loop_time;
    if (most_missed * watchdog_tick >= limits::dead_loop_time)
        end_stuck_gateway(fmt::format("the gateway has stood still for {} s", limits::dead_loop_time.count()));
    if (ticks_to_exit_ && (*ticks_to_exit_)-- <= 0) end_stuck_gateway("the gateway could not stop in good order");
    next = loop.after(watchdog_tick, [this, &loop, &next] { tick(loop, next); });
}

}  // namespace postern::gateway
