#include "launcher/init/job.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <atomic>
#include <cerrno>

#include "base/process/signals.hpp"
#include "launcher/kernel/terminal.hpp"

namespace postern::launcher {
namespace {

// All that can be caught, but for those that tell of postern's own faults, children and output.
std::vector<int> relayed_signals() {
    std::vector signals{SIGHUP,  SIGINT,  SIGQUIT, SIGABRT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM,
                        SIGPROF, SIGXCPU, SIGPWR,  SIGIO,   SIGURG,  SIGTSTP, SIGCONT, SIGWINCH};
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) signals.push_back(signal);
    return signals;
}

// A handler can be given no argument. Unlike a mask, it holds for threads that are already running.
std::atomic<int> relay_socket{-1};

void send_signal(int socket, int signal) {
    const auto number = static_cast<unsigned char>(signal);
    ::send(socket, &number, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void relay_signal(int signal, siginfo_t* details, void* /*context*/) {
    if (signal == SIGCONT && details->si_code >= POLL_IN && details->si_code <= POLL_HUP) return;  // see stop_too()
    const int saved = errno;
    send_signal(relay_socket.load(), signal);
    errno = saved;
}

}  // namespace

Job::~Job() {
    relay_socket = -1;
    if (supervisor_ != 0) {
        kill();
        TEMP_FAILURE_RETRY(::waitpid(supervisor_, nullptr, 0));
    }
    for (const auto& [signal, action] : replaced_) ::sigaction(signal, &action, nullptr);
}

void Job::relay_signals(std::optional<OwnTerminal> terminal) {
    terminal_ = std::move(terminal);
    relay_socket = events_.descriptor();
    struct sigaction relay{};
    relay.sa_sigaction = relay_signal;
    relay.sa_flags = SA_SIGINFO | SA_RESTART;
    sigfillset(&relay.sa_mask);  // so that they are passed on in the order of their delivery
    for (const int signal : relayed_signals()) {
        struct sigaction before{};
        checked(::sigaction(signal, nullptr, &before), "cannot pass signals on");
        if (before.sa_handler == SIG_IGN || (terminal_ && (signal == SIGWINCH || signal == SIGCONT))) continue;
        checked(::sigaction(signal, &relay, nullptr), "cannot pass signals on");
        replaced_.emplace_back(signal, before);
    }
}

std::optional<Ending> Job::advance() {
    while (!ending_ && events_.has_news()) {
        const auto received = events_.receive();
        if (!received) {  // the supervisor was killed, and its namespace is empty once it can be reaped
            if (supervisor_ != 0) TEMP_FAILURE_RETRY(::waitpid(supervisor_, nullptr, 0));
            supervisor_ = 0;
            ending_ = Ending::by_signal(SIGKILL);
        } else if (received->topic == Topic::ended || received->topic == Topic::exited) {
            has_background_ = received->topic == Topic::exited;
            ending_ = Ending::from_wait_status(received->read<int>());
        } else if (caller_) {
            caller_->send(received->topic, received->topic == Topic::stopped ? received->read<Stop>() : Stop{});
        } else if (received->topic == Topic::stopped) {
            stop_too(received->read<Stop>());
        }
        if (ending_) reclaim_abandoned_terminal();
    }
    return ending_;
}

void Job::pass_on(int signal) const {
    send_signal(descriptor(), signal);
}

bool Job::wait_for_background() {
    if (has_background_) ending_.reset();
    return std::exchange(has_background_, false);
}

Ending Job::wait() {
    for (pollfd news{descriptor(), POLLIN}; !advance();) ::poll(&news, 1, -1);
    return *ending_;
}

void Job::kill() const {
    if (supervisor_ != 0) ::kill(supervisor_, SIGKILL);
}

// The shell watches postern, not the command.
void Job::stop_too(const Stop& stop) const {
    if (terminal_ && terminal_->before_stop) terminal_->before_stop();
    const int signal = stop.signal == SIGSTOP ? SIGTSTP : stop.signal;  // one that can be held back for a moment
    struct sigaction before{};
    ::sigaction(signal, nullptr, &before);
    // An editor that handles Ctrl-Z itself signals its process group, most of which lies beyond the fence.
    if (stop.signal == SIGTSTP && !stop.whole_group && is_in_foreground()) {
        set_disposition(signal, SIG_IGN);
        ::kill(0, signal);
    }
    // Should the command go on or end without postern being told to, the news of it comes as SIGCONT.
    // That also cancels a stop which is still pending, so no news can be missed.
    set_disposition(signal, SIG_DFL);
    change_mask(SIG_BLOCK, signal);
    ::pthread_kill(::pthread_self(), signal);
    const int flags = ::fcntl(descriptor(), F_GETFL);
    ::fcntl(descriptor(), F_SETOWN, ::getpid());
    ::fcntl(descriptor(), F_SETSIG, SIGCONT);
    ::fcntl(descriptor(), F_SETFL, flags | O_ASYNC);
    if (events_.has_news()) set_disposition(signal, SIG_IGN);
    change_mask(SIG_UNBLOCK, signal);

    ::fcntl(descriptor(), F_SETFL, flags);
    ::sigaction(signal, &before, nullptr);
    if (!terminal_) return;
    if (terminal_->after_stop) terminal_->after_stop();
    siginfo_t by_user{};
    relay_signal(SIGCONT, &by_user, nullptr);
}

}  // namespace postern::launcher
