#include "run/commands/spawner.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/process/exit_codes.hpp"
#include "base/process/signals.hpp"
#include "base/say.hpp"
#include "launcher/kernel/descriptors.hpp"
#include "run/way_out.hpp"

namespace postern::run {
namespace {

// Never returns in the child. That dies with its parent, and leaves the parent's objects alone.
pid_t fork_to(const std::function<void()>& life) {
    const pid_t parent = ::getpid();
    const pid_t child = ::fork();
    if (child != 0) return child;
    try {
        checked(::prctl(PR_SET_PDEATHSIG, SIGKILL), "cannot tie a process's life to postern's");
        if (::getppid() == parent) life();
        ::_exit(0);
    } catch (const std::exception& error) {
        say(error.what());
    }
    ::_exit(exit_code::refused);
}

void spawn_workers(launcher::Channel& orders, const std::function<void(const launcher::Channel&)>& work) {
    checked(::setsid(), "cannot start a session");  // out of reach of the terminal's signals
    checked(::prctl(PR_SET_NAME, "fence-worker"), "cannot name a process");
    launcher::close_leaking_descriptors({orders.descriptor()});
    set_disposition(SIGCHLD, SIG_IGN);
    for (bool is_first = true; auto order = orders.receive(); is_first = false) {
        if (is_first) start_tls_library();  // once for all workers
        const launcher::Channel channel(std::move(order->descriptors.at(0)));
        const pid_t worker = fork_to([&] {
            orders = {};
            work(channel);
        });
        if (worker < 0) say("cannot start a process for a command: there are too many, or memory is short");
    }
}

}  // namespace

Spawner::Spawner(const std::function<void(const launcher::Channel&)>& work) {
    auto ends = launcher::Channel::pair();
    process_ = checked(fork_to([&] { spawn_workers(ends.second, work); }), "cannot start a process for the commands");
    orders_ = std::move(ends.first);
}

Spawner::~Spawner() {
    stop();
    TEMP_FAILURE_RETRY(::waitpid(process_, nullptr, 0));
}

void Spawner::stop() const {
    ::kill(process_, SIGKILL);
}

launcher::Channel Spawner::take_worker() {
    prepare_worker();
    return std::exchange(spare_, {});
}

void Spawner::prepare_worker() {
    if (spare_.descriptor() >= 0) return;
    auto [ours, theirs] = launcher::Channel::pair();
    orders_.send(launcher::Topic::start, true, {theirs.descriptor()});
    spare_ = std::move(ours);
}

}  // namespace postern::run
