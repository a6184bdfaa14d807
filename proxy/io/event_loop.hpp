#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace boost::asio {
class io_context;
}

namespace postern::proxy {

class Reactor;

// One thread's loop, for code that should not pay for compiling Asio. Making one starts no thread.
class EventLoop {
public:
    // Ends its watch or timer when it is destroyed, which a callback may do too. Must not outlive the loop.
    using Subscription = std::shared_ptr<void>;

    EventLoop();
    ~EventLoop();

    // Returns after stop(). An exception from a callback comes out here.
    void run();

    // These two may be called from any thread.
    void stop();
    void post(std::function<void()> task);

    // Calls back for as long as the descriptor is readable. It stays the caller's, but becomes non-blocking:
    // never give it one that the command shares, such as stdin.
    [[nodiscard]] Subscription when_readable(int descriptor, std::function<void()> callback);

    [[nodiscard]] Subscription after(std::chrono::milliseconds delay, std::function<void()> callback);

    boost::asio::io_context& context() { return *context_; }
    Reactor& reactor() { return *reactor_; }

private:
    std::unique_ptr<boost::asio::io_context> context_;
    std::unique_ptr<Reactor> reactor_;
};

}  // namespace postern::proxy
