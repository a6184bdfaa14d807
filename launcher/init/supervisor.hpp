#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <optional>

#include "launcher/init/channel.hpp"

namespace postern::launcher {

class MountGuard;

struct Stop {
    int signal = 0;
    bool whole_group = false;  // the rest of postern's process group had the signal too

    auto fields(auto& archive) { return archive(signal, whole_group); }
};

// The command's parent. It passes on the signals that postern gets, and tells postern when the command stops.
//
// The command shares a process group with postern, so that job control works as it does without. Ctrl-C and the like
// therefore reach both, and must not be passed on again. The supervisor is in that group too: what it has just
// received itself, the command has as well.
class Supervisor {
public:
    // Whose process group the command is in. It has its own if it has its own terminal, or a Caller.
    enum class Group : std::uint8_t { shared, own, own_for_caller };

    // All signals must be blocked.
    Supervisor(pid_t command, const Channel& events, Group group);

    // Returns the command's wait status. If postern goes away, kills the command.
    // A second call returns when no child is left, or postern has gone.
    int run(const Channel* socket_requests, MountGuard* guard);

private:
    using Clock = std::chrono::steady_clock;

    struct Sighting {
        unsigned count = 0;
        Clock::time_point last;

        bool is_recent() const { return Clock::now() - last < std::chrono::seconds(2); }
    };

    void read_own_signals(MountGuard* guard);
    void pass_on(int signal);
    std::optional<int> reap();

    pid_t command_;  // 0 once it has ended
    const Channel& events_;
    Group group_;
    Fd signals_;
    std::array<Sighting, NSIG> sightings_{};
};

}  // namespace postern::launcher
