#include "proxy/io/reactor.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "proxy/io/memory.hpp"

namespace postern::proxy {

void Deferred::after_this_event() {
    unlink();
    reactor_.due_.push_back(*this);
}

void Deferred::after_ready_events() {
    if (is_linked()) return;
    reactor_.later_.push_back(*this);
    if (std::exchange(reactor_.later_posted_, true)) return;
    boost::asio::post(reactor_.context_, [&reactor = reactor_] {
        reactor.later_posted_ = false;
        reactor.due_.splice(reactor.due_.end(), reactor.later_);
    });
}

Reactor::Reactor(boost::asio::io_context& context) : context_(context), ledger_(std::make_unique<Ledger>(*this)) {}

Reactor::~Reactor() = default;

void Reactor::close() {
    settle();
    ledger_.reset();
}

std::span<char> Reactor::scratch() {
    if (!scratch_) scratch_ = std::make_unique_for_overwrite<Scratch>();
    return *scratch_;
}

void Reactor::settle() {
    while (!due_.empty() || !retired_.empty()) {
        if (!due_.empty()) {
            Deferred& next = due_.front();
            due_.pop_front();
            const auto call = next.call_;  // the call may destroy its own Deferred
            call();
        } else {
            const auto object = std::move(retired_.back());  // its destructor may retire others
            retired_.pop_back();
        }
    }
}

}  // namespace postern::proxy
