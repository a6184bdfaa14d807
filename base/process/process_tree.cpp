#include "base/process/process_tree.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cstdio>
#include <tuple>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/process/signals.hpp"

namespace postern {
namespace {

int open_process(pid_t pid) {
    return static_cast<int>(::syscall(SYS_pidfd_open, pid, 0));
}

// In the fork of a process with threads, so it must not allocate.
[[noreturn]] void guard_against_orphan(pid_t parent, pid_t child) {
    ::closefrom(0);
    std::array<pollfd, 2> endings{{{open_process(child), POLLIN, 0}, {open_process(parent), POLLIN, 0}}};
    const int timeout = ::getppid() == parent ? -1 : 0;
    const bool child_lives = TEMP_FAILURE_RETRY(::poll(endings.data(), endings.size(), timeout)) >= 0 &&
                             endings[0].fd >= 0 && endings[0].revents == 0;
    if (child_lives) kill_with_descendants(child);
    ::_exit(0);
}

}  // namespace

// Each is stopped first, so that it neither forks nor reaps while its children are listed. Allocates nothing.
void kill_with_descendants(pid_t pid) {
    ::kill(pid, SIGSTOP);
    std::array<char, 64> path{};
    std::ignore = std::snprintf(path.data(), path.size(), "/proc/%d/task/%d/children", pid, pid);
    const Fd list(::open(path.data(), O_RDONLY | O_CLOEXEC));
    pid_t child = 0;
    for (char digit = 0; ::read(list.get(), &digit, 1) == 1;) {
        if (digit != ' ') {
            child = (10 * child) + (digit - '0');
        } else if (child > 0) {
            kill_with_descendants(std::exchange(child, 0));
        }
    }
    ::kill(pid, SIGKILL);
}

OrphanGuard::OrphanGuard(pid_t child) {
    const pid_t parent = ::getpid();
    const sigset_t mask = block_all_signals();  // Ctrl-C must not end the guard along with postern
    guard_ = ::fork();
    if (guard_ == 0) guard_against_orphan(parent, child);
    ::pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    checked(guard_, "cannot start a process");
}

OrphanGuard::~OrphanGuard() {
    ::kill(guard_, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(guard_, nullptr, 0));
}

}  // namespace postern
