#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "run/approvals/answerer.hpp"
#include "run/commands/messages.hpp"
#include "run/commands/shared_ports.hpp"
#include "run/commands/spawner.hpp"
#include "run/commands/traffic_counts.hpp"

namespace postern::run {

// In the postern that the user started: gives each connection from a fence to a worker, and keeps what the commands
// have in common. It never reads what a fence sends.
class Dispatcher {
public:
    // What the run's commands did.
    struct Traffic {
        audit::Tally of_parts;                             // of the run's own line: nobody has been told yet
        audit::Tally of_commands;                          // each was told
        audit::Tally of_hooks;                             // those among them that the agent ran for its settings
        std::map<policy::EntryKey, audit::Tally> learned;  // by the keys of the entry to learn into
    };

    Dispatcher(proxy::EventLoop& loop, Spawner& spawner, const secrets::Secrets& secrets,
               std::optional<Answerer> person, bool is_learning);

    // Before the run's own command starts.
    void serve(const launcher::SocketSource& sockets, Joining joining);

    // Ends all commands, and runs the loop until their logs are written.
    Traffic finish();

private:
    using Id = std::uint64_t;
    using Subscription = proxy::EventLoop::Subscription;

    // The run's own fence, or a worker with its fence.
    struct Member {
        Id asker = 0;
        Id branch = 0;  // the command of the run's own that it descends from
        launcher::Channel worker;
        Lineage lineage;
        std::set<std::size_t> used_parts;
        std::optional<audit::Tally> of_parts;  // for as long as its command runs
        std::vector<Id> stoppers;              // they wait for it to be gone
        Fd listener;
        Subscription accepting;
        Subscription sharing;
        Subscription reading;
        launcher::Channel asking;  // for an open question
        Subscription question;
        Subscription withdrawal;
    };

    void admit(Id id, Fd sockets, Joining joining);
    void prepare_worker_soon();
    void accept(Id asker);
    void check_room(Id asker) const;
    void hear(Id id);
    void remove(Id id);
    void stop(Id stopper, const std::string& run_id);
    bool claim(const Member& member, const std::vector<std::size_t>& parts);
    void pose(Member& member, const Question& question, Fd channel);
    void add_traffic(Member& member, const CommandTraffic& traffic);

    static constexpr Id own_fence = 0;

    proxy::EventLoop* loop_;
    Spawner* spawner_;
    const secrets::Secrets* secrets_;
    std::optional<Answerer> person_;
    std::map<std::string, Answer> lasting_answers_;  // by host: the policy file that has them now is not read again
    SharedPorts ports_;
    Subscription next_worker_;
    std::map<Id, Member> members_;
    Id last_id_ = own_fence;
    Traffic traffic_;
    bool is_learning_;
    bool is_finishing_ = false;
};

}  // namespace postern::run
