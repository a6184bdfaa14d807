#include "proxy/event_loop.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fcntl.h>

#include "base/error.hpp"
#include "base/fd.hpp"

namespace postern {
namespace {

struct ReadWatch {
    ReadWatch(boost::asio::io_context& context, Fd descriptor, std::function<void()> on_readable)
        : copy(std::move(descriptor)), source(context, copy.get()), callback(std::move(on_readable)) {}
    // Closing a copy would leave it in the epoll set.
    ~ReadWatch() { source.release(); }

    Fd copy;
    boost::asio::posix::stream_descriptor source;
    std::function<void()> callback;
};

struct TimerWatch {
    boost::asio::steady_timer source;
    std::function<void()> callback;
};

void await_readable(const std::shared_ptr<ReadWatch>& watch) {
    watch->source.async_wait(boost::asio::posix::descriptor_base::wait_read,
                             [weak = std::weak_ptr(watch)](boost::system::error_code error) {
                                 const auto alive = weak.lock();
                                 if (!alive || error == boost::asio::error::operation_aborted) return;
                                 alive->callback();
                                 await_readable(alive);
                             });
}

}  // namespace

// No locks round socket operations: other threads only ever post and stop.
EventLoop::EventLoop() : context_(std::make_unique<boost::asio::io_context>(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO)) {}

EventLoop::~EventLoop() = default;

void EventLoop::run() {
    const auto keep_running = boost::asio::make_work_guard(*context_);
    context_->run();
    context_->restart();
}

void EventLoop::stop() {
    context_->stop();
}

void EventLoop::post(std::function<void()> task) {
    boost::asio::post(*context_, std::move(task));
}

EventLoop::Subscription EventLoop::when_readable(int descriptor, std::function<void()> callback) {
    Fd copy(checked(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "cannot watch a descriptor"));
    auto watch = std::make_shared<ReadWatch>(*context_, std::move(copy), std::move(callback));
    await_readable(watch);
    return watch;
}

EventLoop::Subscription EventLoop::after(std::chrono::milliseconds delay, std::function<void()> callback) {
    auto watch =
        std::make_shared<TimerWatch>(TimerWatch{boost::asio::steady_timer(*context_, delay), std::move(callback)});
    watch->source.async_wait([weak = std::weak_ptr(watch)](boost::system::error_code) {
        if (const auto alive = weak.lock()) alive->callback();
    });
    return watch;
}

}  // namespace postern
