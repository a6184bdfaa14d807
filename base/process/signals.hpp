#pragma once

#include <csignal>

namespace postern {

inline void set_disposition(int signal, sighandler_t disposition) {
    struct sigaction action{};
    action.sa_handler = disposition;
    ::sigaction(signal, &action, nullptr);
}

// `how` is SIG_BLOCK or SIG_UNBLOCK.
inline void change_mask(int how, int signal) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    ::pthread_sigmask(how, &only, nullptr);
}

// Returns the mask as it was.
inline sigset_t block_all_signals() {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

}  // namespace postern
