#include "proxy/io/deadline.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

namespace postern::proxy {

struct Deadline::Timer : boost::asio::steady_timer {
    using boost::asio::steady_timer::steady_timer;
};

Deadline::Deadline(Reactor& reactor, std::function<void()> on_passed)
    : reactor_(reactor), on_passed_(std::move(on_passed)) {}

Deadline::~Deadline() = default;

void Deadline::set(Clock::duration from_now) {
    due_ = Clock::now() + from_now;
    if (due_ < armed_for_) arm();
}

void Deadline::release() {
    due_ = armed_for_ = Clock::time_point::max();
    timer_.reset();
}

void Deadline::arm() {
    if (!timer_) timer_ = std::make_shared<Timer>(reactor_.context());
    armed_for_ = due_;
    timer_->expires_at(due_);
    timer_->async_wait([this, alive = std::weak_ptr(timer_)](boost::system::error_code cancelled) {
        if (cancelled || alive.expired()) return;
        armed_for_ = Clock::time_point::max();
        if (due_ == Clock::time_point::max()) return;
        if (due_ > Clock::now()) {
            arm();
            return;
        }
        clear();
        const auto call = on_passed_;  // the call may destroy this
        call();
    });
}

}  // namespace postern::proxy
