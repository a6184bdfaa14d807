#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <utility>
#include <vector>

#include "launcher/fence.hpp"
#include "launcher/init/channel.hpp"
#include "launcher/init/supervisor.hpp"

namespace postern::launcher {

// postern's side of a Supervisor: to whoever started postern, the two act as the command itself would.
// Destroying it kills the supervisor, whose id is 0 if it is not this process's child.
class Job {
public:
    Job(pid_t supervisor, Channel events) : supervisor_(supervisor), events_(std::move(events)) {}
    Job(const Job&) = delete;
    ~Job();

    // From now on, signals go to the command. Those that postern was told to ignore stay ignored.
    void relay_signals(std::optional<OwnTerminal> terminal);

    // For a caller that has a Job of its own, and stops in this process's place.
    void forward_stops(const Channel& caller) { caller_ = &caller; }
    void pass_on(int signal) const;
    bool wait_for_background();

    int descriptor() const { return events_.descriptor(); }
    std::optional<Ending> advance();
    Ending wait();
    void kill() const;

private:
    void stop_too(const Stop& stop) const;

    pid_t supervisor_;
    Channel events_;
    std::optional<OwnTerminal> terminal_;
    std::vector<std::pair<int, struct sigaction>> replaced_;
    std::optional<Ending> ending_;
    const Channel* caller_ = nullptr;
    bool has_background_ = false;
};

}  // namespace postern::launcher
