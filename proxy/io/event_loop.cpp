#include "proxy/io/event_loop.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <fcntl.h>

#include "base/error.hpp"
#include "proxy/io/deadline.hpp"
#include "proxy/io/descriptor_watch.hpp"

namespace postern::proxy {
namespace {

struct ReadSubscription : std::enable_shared_from_this<ReadSubscription> {
    ReadSubscription(Reactor& reactor, Fd descriptor, std::function<void()> on_readable)
        : watch(reactor, std::move(descriptor)), callback(std::move(on_readable)) {}

    void await() {
        watch.when(Ready::to_read, [this] {
            const auto alive = shared_from_this();  // the callback may end the subscription
            callback();
            await();
        });
    }

    DescriptorWatch watch;
    std::function<void()> callback;
};

}  // namespace

// No locks round socket operations: other threads only ever post and stop.
EventLoop::EventLoop()
    : context_(std::make_unique<boost::asio::io_context>(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO)),
      reactor_(std::make_unique<Reactor>(*context_)) {}

EventLoop::~EventLoop() {
    reactor_->close();
    context_.reset();  // tasks that never ran may own things that use the reactor
}

void EventLoop::run() {
    const auto keep_running = boost::asio::make_work_guard(*context_);
    do {
        reactor_->settle();
    } while (context_->run_one() > 0);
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
    auto subscription = std::make_shared<ReadSubscription>(*reactor_, std::move(copy), std::move(callback));
    subscription->await();
    return subscription;
}

EventLoop::Subscription EventLoop::after(std::chrono::milliseconds delay, std::function<void()> callback) {
    auto deadline = std::make_shared<Deadline>(*reactor_, std::move(callback));
    deadline->set(delay);
    return deadline;
}

}  // namespace postern::proxy
