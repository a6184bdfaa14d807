#pragma once

#include <boost/intrusive/list.hpp>

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace postern::proxy {

class Ledger;
class Reactor;

// Buffers that no queue is using. Busy connections pass a few warm ones round, and idle ones hold none.
class SpareBuffers {
public:
    std::string take() {
        if (buffers_.empty()) return {};
        std::string buffer = std::move(buffers_.back());
        buffers_.pop_back();
        return buffer;
    }

    void give_back(std::string buffer) {
        buffer.clear();
        if (buffers_.size() < most_kept && buffer.capacity() <= largest_kept) buffers_.push_back(std::move(buffer));
    }

    void clear() { buffers_.clear(); }

private:
    static constexpr std::size_t most_kept = 32;
    static constexpr std::size_t largest_kept = 1UL << 20U;

    std::vector<std::string> buffers_;
};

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

using DeferredList = boost::intrusive::list<Deferred, boost::intrusive::constant_time_size<false>>;

// What the connections of one event loop share.
class Reactor {
public:
    static constexpr std::size_t read_size = 256UL * 1024;

    explicit Reactor(boost::asio::io_context& context);
    ~Reactor();

    boost::asio::io_context& context() { return context_; }
    Ledger& ledger() { return *ledger_; }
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

    // Lets go of its own timer, before the context goes.
    void close();

private:
    friend class Deferred;
    using Scratch = std::array<char, read_size>;

    boost::asio::io_context& context_;
    std::unique_ptr<Ledger> ledger_;
    SpareBuffers spares_;
    std::unique_ptr<Scratch> scratch_;
    DeferredList due_;
    DeferredList later_;
    bool later_posted_ = false;
    std::vector<std::unique_ptr<void, void (*)(void*)>> retired_;
};

}  // namespace postern::proxy
