#pragma once

#include <utility>

#include "launcher/init/channel.hpp"
#include "launcher/kernel/landlock.hpp"

namespace postern::launcher {

// One side's ends of the connections between postern and the fence.
struct Channels {
    Channel setup;    // until the command starts
    Channel events;   // signals go in, as single bytes; news of the command comes out
    Channel sockets;  // for published ports
    Channel reports;  // from the handlers of system calls, and answers to them

    static std::pair<Channels, Channels> pair();
};

// What the fence's first process does, from its birth in new user and PID namespaces to the command's end.
[[noreturn]] void run_init(Channels channels, const Landlock& landlock);

}  // namespace postern::launcher
