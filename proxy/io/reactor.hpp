#pragma once

#include <boost/intrusive/list.hpp>

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "proxy/io/byte_queue.hpp"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace postern::proxy {

class Reactor;

// A call that waits until the stack has unwound. Asking twice runs it once, and destroying it calls it off.
class Deferred : public boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
public:
    Deferred(Reactor& reactor, std::function<void()> call) : reactor_(reactor), call_(std::move(call)) {}
    Deferred(const Deferred&) = delete;

    void after_this_event();
    void after_ready_events();  // other connections get their turn first
    void cancel() { unlink(); }

private:
    friend class Reactor;

    Reactor& reactor_;
    std::function<void()> call_;
};

// What the connections of one event loop share.
class Reactor {
public:
    static constexpr std::size_t read_size = 256UL * 1024;

    explicit Reactor(boost::asio::io_context& context) : context_(context) {}

    boost::asio::io_context& context() { return context_; }
    SpareBuffers& spares() { return spares_; }

    // Holds what was read until the current event has been handled.
    std::span<char> scratch();

    // Destroys an object once the stack, which may be inside it, has unwound.
    template <typename Object>
    void retire(std::unique_ptr<Object> object) {
        if (object) retired_.emplace_back(object.release(), [](void* erased) { delete static_cast<Object*>(erased); });
    }

    // Runs after each event.
    void settle();

private:
    friend class Deferred;
    using Calls = boost::intrusive::list<Deferred, boost::intrusive::constant_time_size<false>>;
    using Scratch = std::array<char, read_size>;

    boost::asio::io_context& context_;
    SpareBuffers spares_;
    std::unique_ptr<Scratch> scratch_;
    Calls due_;
    Calls later_;
    bool later_posted_ = false;
    std::vector<std::unique_ptr<void, void (*)(void*)>> retired_;
};

}  // namespace postern::proxy
