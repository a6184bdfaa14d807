#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "proxy/io/reactor.hpp"

namespace postern::proxy {

// A timer that is cheap to push back, which happens for every request: only an earlier time touches the real timer.
class Deadline {
public:
    using Clock = std::chrono::steady_clock;

    Deadline(Reactor& reactor, std::function<void()> on_passed);
    Deadline(const Deadline&) = delete;
    ~Deadline();

    void set(Clock::duration from_now);
    void clear() { due_ = Clock::time_point::max(); }
    void release();  // clears it, and frees the real timer

private:
    struct Timer;

    void arm();

    Reactor& reactor_;
    std::function<void()> on_passed_;
    std::shared_ptr<Timer> timer_;
    Clock::time_point due_ = Clock::time_point::max();
    Clock::time_point armed_for_ = Clock::time_point::max();
};

}  // namespace postern::proxy
