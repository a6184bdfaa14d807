#pragma once

#include "launcher/init/channel.hpp"
#include "policy/loading/policy_layers.hpp"
#include "run/run.hpp"

namespace postern::run {

// What all of a run's commands start from. It holds no secret.
struct RunBasis {
    const RunOptions* options = nullptr;
    const policy::PolicyLayers* layers = nullptr;
    policy::Subject subject;  // of the run's own command
    std::string placeholder_seed;
};

// A worker's life: makes a fence, waits for one command, and takes it through the stages of any run.
void work(const RunBasis& basis, const launcher::Channel& dispatcher);

}  // namespace postern::run
