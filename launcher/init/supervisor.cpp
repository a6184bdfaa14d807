#include "launcher/init/supervisor.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <span>

#include "launcher/init/socket_source.hpp"
#include "launcher/kernel/mount_guard.hpp"

namespace postern::launcher {
namespace {

// The guard starts this late, so that a very short command does not wait for it.
constexpr std::chrono::milliseconds guard_delay{5};

// A terminal or a time limit sends these to a whole group, and a caller cannot tell whether it got one so.
bool is_for_group(int signal) {
    return signal == SIGINT || signal == SIGQUIT || signal == SIGHUP || signal == SIGTERM || signal == SIGWINCH;
}

}  // namespace

Supervisor::Supervisor(pid_t command, const Channel& events, Group group)
    : command_(command), events_(events), group_(group) {
    sigset_t all;
    sigfillset(&all);
    signals_.reset(checked(::signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC), "signalfd"));
}

int Supervisor::run(const Channel* socket_requests, MountGuard* guard) {
    std::array<pollfd, 3> waits{{{signals_.get(), POLLIN},
                                 {events_.descriptor(), POLLIN},
                                 {socket_requests ? socket_requests->descriptor() : -1, POLLIN}}};
    const auto guard_due = Clock::now() + guard_delay;
    for (bool guard_waits = guard != nullptr;;) {
        const int timeout = guard_waits ? static_cast<int>(guard_delay.count()) : -1;
        checked(TEMP_FAILURE_RETRY(::poll(waits.data(), waits.size(), timeout)), "cannot wait for the command");
        unsigned char sent = 0;
        const bool postern_gone = waits[1].revents != 0 && ::read(events_.descriptor(), &sent, 1) != 1;
        read_own_signals(guard);  // after the read above: the kernel signals the newest member of a group first
        if (sent != 0 && command_ != 0) pass_on(sent);
        if (postern_gone && command_ == 0) return 0;
        if (postern_gone) {
            ::kill(command_, SIGKILL);
            waits[1].fd = -1;
        }
        if (const auto status = reap()) return *status;
        if (waits[2].revents != 0 && !answer_socket_request(*socket_requests)) waits[2].fd = -1;
        if (guard_waits && Clock::now() >= guard_due) {
            guard_waits = false;
            guard->check_all();
        }
    }
}

void Supervisor::read_own_signals(MountGuard* guard) {
    std::array<signalfd_siginfo, 32> received{};
    const auto size = ::read(signals_.get(), received.data(), sizeof received);
    for (const auto& signal : std::span(received).first(size > 0 ? size / sizeof(signalfd_siginfo) : 0)) {
        const auto number = static_cast<int>(signal.ssi_signo);
        if (guard && number == MountGuard::change_signal()) guard->check_folder(signal.ssi_fd);
        if (guard && number == SIGIO) guard->check_all();
        auto& sighting = sightings_.at(number);
        sighting = {sighting.is_recent() ? sighting.count + 1 : 1, Clock::now()};
    }
}

void Supervisor::pass_on(int signal) {
    if (group_ != Group::shared) {
        const bool to_group =
            signal == SIGCONT || signal == SIGTSTP || (group_ == Group::own_for_caller && is_for_group(signal));
        ::kill(to_group ? -command_ : command_, signal);
        return;
    }
    auto& sighting = sightings_.at(signal);
    const bool sent_to_group = sighting.count > 0 && sighting.is_recent();
    if (sent_to_group) --sighting.count;
    const bool shares_group = ::getpgid(command_) == ::getpgrp();
    if (!sent_to_group || !shares_group) ::kill(command_, signal);
}

std::optional<int> Supervisor::reap() {
    int status = 0;
    pid_t child = 0;
    while ((child = ::waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0) {
        if (child != command_) continue;
        if (WIFSTOPPED(status)) {
            events_.send(Topic::stopped, Stop{WSTOPSIG(status), sightings_.at(WSTOPSIG(status)).is_recent()});
        } else if (WIFCONTINUED(status)) {
            events_.send(Topic::continued);
        } else {
            command_ = 0;
            return status;
        }
    }
    return command_ == 0 && child < 0 ? std::optional(0) : std::nullopt;
}

}  // namespace postern::launcher
