#include "launcher/calls/group_signals.hpp"

#include <sys/syscall.h>

#include <cerrno>
#include <csignal>

#include "base/paths/path_resolver.hpp"

namespace postern::launcher {
namespace {

// A group that was made outside has the number 0 here. The kernel never decides: the caller could be moved meanwhile.
Answer signal_own_group(const Call& call) {
    const int signal = call.int_argument(1);
    const pid_t group = ::getpgid(call.thread());
    if (group < 0) return Answer::fail(errno);
    if (group > 1) return ::kill(-group, signal) == 0 ? Answer::succeed() : Answer::fail(errno);
    const pid_t caller = call.process();
    for (const auto& name : names_in_folder("/proc")) {
        const pid_t process = name.front() >= '0' && name.front() <= '9' ? std::stoi(name) : 0;
        if (process > 1 && process != caller && ::getpgid(process) == group) ::kill(process, signal);  // it may be gone
    }
    return caller > 1 && ::kill(caller, signal) == 0 ? Answer::succeed() : Answer::fail(errno);
}

}  // namespace

void confine_group_signals(CallService& calls) {
    calls.decide({.number = SYS_kill, .argument = 0, .equals = 0}, signal_own_group);
    calls.if_unavailable("`kill 0` reaches postern's process group");
}

}  // namespace postern::launcher
