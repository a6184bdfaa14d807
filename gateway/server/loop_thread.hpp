#pragma once

#include <exception>
#include <functional>
#include <string>
#include <thread>

#include "proxy/io/event_loop.hpp"

namespace postern::gateway {

// A thread with a loop of its own. Destroying it stops the loop and waits for the thread.
class LoopThread {
public:
    using OnFailure = std::function<void(std::string cause)>;

    // `body` sets up what the loop serves, and runs it. `on_failure` is called on the thread if `body` throws.
    LoopThread(std::function<void(proxy::EventLoop&)> body, OnFailure on_failure)
        : thread_([this, body = std::move(body), on_failure = std::move(on_failure)] {
              try {
                  body(loop_);
              } catch (const std::exception& error) {
                  on_failure(error.what());
              }
          }) {}
    LoopThread(const LoopThread&) = delete;
    LoopThread& operator=(const LoopThread&) = delete;
    ~LoopThread() { loop_.stop(); }

    void post(std::function<void()> task) { loop_.post(std::move(task)); }

private:
    proxy::EventLoop loop_;
    std::jthread thread_;
};

}  // namespace postern::gateway
