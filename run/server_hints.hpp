#pragma once

#include <cstdint>
#include <functional>
#include <set>

#include "base/fd.hpp"
#include "proxy/io/event_loop.hpp"

namespace postern::run {

// A dev server prints a URL that no browser outside can open. This says how to publish a port that stays open inside.
class ServerHints {
public:
    // `open_socket_table` gives a NETLINK_SOCK_DIAG socket of the fence's, if it can. Nothing is said of the ports in
    // `settled`.
    ServerHints(proxy::EventLoop& loop, std::function<Fd()> open_socket_table, std::set<std::uint16_t> settled);

private:
    void look_later();
    void look();

    proxy::EventLoop* loop_;
    std::function<Fd()> open_socket_table_;
    Fd socket_table_;
    std::set<std::uint16_t> settled_;
    std::set<std::uint16_t> seen_;
    std::size_t said_ = 0;
    proxy::EventLoop::Subscription timer_;
};

}  // namespace postern::run
