#include "proxy/io/descriptor_watch.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>

#include <array>

namespace postern::proxy {

struct DescriptorWatch::State {
    struct Wait {
        std::function<void()> callback;
        bool pending = false;
    };

    State(boost::asio::io_context& context, int descriptor) : source(context, descriptor) {}

    boost::asio::posix::basic_stream_descriptor<boost::asio::io_context::executor_type> source;
    std::array<Wait, 2> waits;
};

DescriptorWatch::DescriptorWatch(Reactor& reactor, Fd descriptor)
    : descriptor_(std::move(descriptor)), state_(std::make_shared<State>(reactor.context(), descriptor_.get())) {}

DescriptorWatch::~DescriptorWatch() {
    release();
}

void DescriptorWatch::when(Ready ready, std::function<void()> callback) {
    using boost::asio::posix::descriptor_base;
    State::Wait& wait = state_->waits[static_cast<std::size_t>(ready)];
    wait.callback = std::move(callback);
    if (std::exchange(wait.pending, true)) return;
    state_->source.async_wait(ready == Ready::to_read ? descriptor_base::wait_read : descriptor_base::wait_write,
                              [state = state_, &wait](boost::system::error_code) {
                                  wait.pending = false;
                                  if (wait.callback) std::exchange(wait.callback, nullptr)();
                              });
}

void DescriptorWatch::cancel(Ready ready) {
    state_->waits[static_cast<std::size_t>(ready)].callback = nullptr;
}

Fd DescriptorWatch::release() {
    state_->waits = {};
    state_->source.release();
    return std::move(descriptor_);
}

}  // namespace postern::proxy
