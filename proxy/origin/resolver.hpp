#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "policy/host.hpp"
#include "proxy/io/event_loop.hpp"
#include "proxy/io/wakeup.hpp"

namespace postern::proxy {

// Looks names up with the system's resolver, each on a thread of its own, so that a slow one holds up no other.
class Resolver {
public:
    explicit Resolver(EventLoop& loop);
    ~Resolver();

    // Throws Refusal.
    Task<std::vector<policy::IpAddress>> resolve(const policy::Host& host);

    const std::vector<policy::IpAddress>& own_addresses();

private:
    struct Answer {
        std::vector<policy::IpAddress> addresses;
        std::string failure;
    };
    struct Lookup {
        std::optional<Answer> answer;
        Deadline::Clock::time_point stale_at = Deadline::Clock::time_point::max();
        std::vector<std::weak_ptr<Wakeup>> waiters;
    };
    struct Mailbox;

    static Answer ask_system(const std::string& name);
    std::shared_ptr<Lookup> lookup_of(const std::string& name);
    void start_queued();
    void deliver(const std::string& name, Answer answer);

    EventLoop& loop_;
    std::shared_ptr<Mailbox> mailbox_;
    std::map<std::string, std::shared_ptr<Lookup>> lookups_;
    std::deque<std::string> queued_;
    std::size_t running_ = 0;
    std::vector<policy::IpAddress> own_;
    Deadline::Clock::time_point own_stale_at_;
};

}  // namespace postern::proxy
