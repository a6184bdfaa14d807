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
// A thread cannot be interrupted, so each asker may have no more of them than are left for the others. Past that it
// queues, and a lookup that nobody waits for any longer is never started.
class Resolver {
public:
    explicit Resolver(EventLoop& loop);
    ~Resolver();

    // Throws Refusal. `asker` tells clients apart.
    Task<std::vector<policy::IpAddress>> resolve(const policy::Host& host, const void* asker = nullptr);

    // The name server's whole reply to a question for records of `type`, such as SRV. Throws Refusal.
    Task<std::string> records(const policy::Host& name, std::uint16_t type);

    const std::vector<policy::IpAddress>& own_addresses();

private:
    using Question = std::pair<std::string, std::uint16_t>;  // a name, and a type of record or 0 for its addresses

    struct Answer {
        std::vector<policy::IpAddress> addresses;
        std::string failure;
        std::string reply;
    };
    struct Lookup {
        std::optional<Answer> answer;
        Deadline::Clock::time_point stale_at = Deadline::Clock::time_point::max();
        std::vector<std::weak_ptr<Wakeup>> waiters;
    };
    struct Asker {
        std::size_t running = 0;
        std::deque<std::weak_ptr<Wakeup>> queued;
    };
    struct Mailbox;

    static Answer ask_system(const std::string& name);
    static Answer ask_name_server(const Question& question);
    Task<Answer> answer_to(Question question, const void* asker);
    std::shared_ptr<Lookup> lookup_of(const Question& question, const void* asker);
    void start_thread(const Question& question, const void* asker);
    bool has_thread_for(const Asker& asker, std::size_t more = 0) const;
    void wake_queued();
    void deliver(const Question& question, Answer answer);

    EventLoop& loop_;
    std::shared_ptr<Mailbox> mailbox_;
    std::map<Question, std::shared_ptr<Lookup>> lookups_;
    std::map<const void*, Asker> askers_;
    std::size_t running_ = 0;
    std::vector<policy::IpAddress> own_;
    Deadline::Clock::time_point own_stale_at_;
};

}  // namespace postern::proxy
