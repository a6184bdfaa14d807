#include "base/process/outside_child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cstdio>
#include <tuple>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/process/exec.hpp"
#include "base/process/signals.hpp"

namespace postern {
namespace {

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

// The keeper starts the program, so there is no moment at which it runs unwatched. It reports whether the start failed,
// and then the wait status. It is the fork of a process with threads, so it must not allocate.
template <class Start>
[[noreturn]] void keep_program(int link, const Start& start) {
    pid_t child = 0;
    const int failure = start(child);
    ::dup2(link, 0);
    ::closefrom(1);
    ::send(0, &failure, sizeof failure, MSG_NOSIGNAL);
    if (failure != 0) ::_exit(0);
    std::array<pollfd, 2> endings{{{static_cast<int>(::syscall(SYS_pidfd_open, child, 0)), POLLIN}, {0, POLLIN}}};
    if (endings[0].fd >= 0) TEMP_FAILURE_RETRY(::poll(endings.data(), endings.size(), -1));
    if (endings[0].revents == 0) kill_with_descendants(child);
    if (int status = 0; TEMP_FAILURE_RETRY(::waitpid(child, &status, 0)) == child)
        ::send(0, &status, sizeof status, MSG_NOSIGNAL);
    ::_exit(0);
}

int keepers_report(const Fd& link, int otherwise) {
    int number = 0;
    return TEMP_FAILURE_RETRY(::read(link.get(), &number, sizeof number)) == sizeof number ? number : otherwise;
}

}  // namespace

// It stays in postern's process group, so that it can ask for a passphrase on the terminal and Ctrl-C reaches it.
OutsideChild::OutsideChild(const std::filesystem::path& file, const std::vector<std::string>& arguments,
                           const Environment& environment, const std::array<int, 3>& standard) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const Handle<posix_spawn_file_actions_t, posix_spawn_file_actions_destroy> own_actions(&actions);
    for (int number = 0; number < 3; ++number) posix_spawn_file_actions_adddup2(&actions, standard[number], number);
    posix_spawn_file_actions_addclosefrom_np(&actions, 3);
    posix_spawn_file_actions_addchdir_np(&actions, "/");

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    const Handle<posix_spawnattr_t, posix_spawnattr_destroy> own_attributes(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    const ExecList words(arguments);
    const ExecList variables(environment);
    std::array<int, 2> ends{};
    checked(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "cannot start a process");
    link_.reset(ends[0]);
    Fd keepers_end(ends[1]);
    const sigset_t mask = block_all_signals();  // Ctrl-C must not end the keeper along with postern
    keeper_ = ::fork();
    if (keeper_ == 0)
        keep_program(keepers_end.get(), [&](pid_t& child) {
            return ::posix_spawn(&child, file.c_str(), &actions, &attributes, words.get(), variables.get());
        });
    ::pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    checked(keeper_, "cannot start a process");
    keepers_end.reset();
    if (const int failure = keepers_report(link_, EINTR); failure != 0) {
        finish();
        throw Error(exec_failure(file.native(), failure));
    }
}

OutsideChild::~OutsideChild() {
    if (keeper_ != 0) finish();
}

Ending OutsideChild::finish() {
    ::shutdown(link_.get(), SHUT_WR);
    const int status = keepers_report(link_, W_EXITCODE(0, SIGKILL));  // a status that cannot be had is no success
    TEMP_FAILURE_RETRY(::waitpid(keeper_, nullptr, 0));
    keeper_ = 0;
    return Ending::from_wait_status(status);
}

}  // namespace postern
