#include "base/process/ending.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/process/signals.hpp"

namespace postern {

Ending Ending::by_signal(int signal) {
    constexpr int signal_code_base = 128;
    return {signal_code_base + signal, signal};
}

Ending Ending::from_wait_status(int status) {
    if (WIFSIGNALED(status)) return by_signal(WTERMSIG(status));
    return {WEXITSTATUS(status), 0};
}

void die_by(int signal) {
    ::prctl(PR_SET_DUMPABLE, 0);
    set_disposition(signal, SIG_DFL);
    change_mask(SIG_UNBLOCK, signal);
    ::kill(::getpid(), signal);
    ::_exit(Ending::by_signal(signal).code);  // process 1 of a container cannot signal itself
}

}  // namespace postern
