#pragma once

#include <list>
#include <string>

#include "base/fd.hpp"
#include "gateway/server/metrics.hpp"
#include "proxy/io/event_loop.hpp"

namespace postern::gateway {

// Answers /healthz, /readyz and /metrics, one request a connection. It changes nothing and names no host or grant.
class AdminPort {
public:
    AdminPort(proxy::EventLoop& loop, int listener, const Metrics& metrics);

private:
    struct Visit {
        Fd socket;
        std::string input;
        proxy::EventLoop::Subscription readable;
        proxy::EventLoop::Subscription deadline;
    };

    void await_visits();
    void accept();
    void read(std::list<Visit>::iterator visit);

    proxy::EventLoop* loop_;
    int listener_;
    const Metrics* metrics_;
    std::list<Visit> visits_;
    proxy::EventLoop::Subscription accepting_;
};

}  // namespace postern::gateway
