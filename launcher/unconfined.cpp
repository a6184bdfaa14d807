#include <sys/prctl.h>

#include "base/process/exec.hpp"
#include "base/process/signals.hpp"
#include "launcher/fence.hpp"
#include "launcher/init/job.hpp"

namespace postern::launcher {

namespace {

[[noreturn]] void supervise_unconfined(const std::vector<std::string>& arguments, const Environment& environment,
                                       const Channel& events) {
    try {
        const auto mask = block_all_signals();
        ::prctl(PR_SET_NAME, "supervisor");
        const pid_t command = checked(::fork(), "cannot start the command");
        if (command == 0) become_command(arguments, environment, mask);
        events.send(Topic::ended, Supervisor(command, events, Supervisor::Group::shared).run(nullptr, nullptr));
    } catch (...) {
        events.send_failure();
    }
    ::_exit(0);
}

}  // namespace

Ending run_unconfined(const std::vector<std::string>& arguments, const Environment& environment) {
    if (arguments.empty()) throw Error("there is no command to run");
    auto [ours, theirs] = Channel::pair();
    const pid_t supervisor = checked(::fork(), "cannot start the command");
    if (supervisor == 0) {
        ours = {};
        supervise_unconfined(arguments, environment, theirs);
    }
    theirs = {};
    Job job(supervisor, std::move(ours));
    job.relay_signals(std::nullopt);
    return job.wait();
}

}  // namespace postern::launcher
