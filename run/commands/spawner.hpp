#pragma once

#include <sys/types.h>

#include <functional>

#include "launcher/init/channel.hpp"

namespace postern::run {

// A copy of postern from before it read any secret. It forks a worker for each command, and so each fence's first
// process descends from it. Destroying it kills them all.
class Spawner {
public:
    // Forks: the conditions at launcher::Fence() hold. Each worker calls `work` with its channel, and then exits.
    explicit Spawner(const std::function<void(const launcher::Channel&)>& work);
    Spawner(const Spawner&) = delete;
    ~Spawner();

    // Starts the next worker, unless one waits already, so that its namespaces are ready when they are needed.
    void prepare_worker();

    // The channel to that worker.
    launcher::Channel take_worker();

    // Kills them all, and does not wait.
    void stop() const;

private:
    launcher::Channel orders_;
    launcher::Channel spare_;
    pid_t process_ = 0;
};

}  // namespace postern::run
