#include "launcher/fence.hpp"

#include <sched.h>
#include <sys/prctl.h>

#include <exception>

#include "base/process/signals.hpp"
#include "launcher/init/init.hpp"
#include "launcher/init/job.hpp"
#include "launcher/init/orders.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {

namespace {

std::string describe_fence(const InsideSockets& sockets, const Landlock& landlock, const Orders& orders) {
    std::string text = "namespaces, seccomp, " + landlock.description();
    if (!landlock.guards_unix_sockets())
        text += orders.sockets.empty() ? ", so all Unix sockets refused" : ", so Unix datagram sockets refused";
    if (sockets.captured.empty()) text += ", only clients that use the proxy variables get out (no nftables tproxy)";
    if (orders.guest) text += ", root may use the files of the checkout's owner";
    return text;
}

}  // namespace

struct Fence::State {
    void fork_init() {
        auto [ours, theirs] = Channels::pair();
        const pid_t init = fork_into(CLONE_NEWUSER | CLONE_NEWPID);
        if (init == 0) run_init(std::move(theirs), landlock);
        job.emplace(init, std::move(ours.events));
        channels = std::move(ours);
        try {
            IdMaps::usual().give_to(init);
        } catch (const KernelRefusal&) {
            if (channels.setup.has_news()) channels.setup.receive();  // if it has failed already, that is the cause
            throw;
        }
        channels.setup.send(Topic::mapped);
    }

    InsideSockets receive_sockets(const Orders& orders) const {
        auto listeners = channels.setup.expect(Topic::network).descriptors;
        InsideSockets sockets{std::move(listeners.at(0)), channels.setup.expect(Topic::network).descriptors,
                              std::move(listeners.at(1))};
        for (const auto port : orders.forward_ports)
            for (auto received = channels.setup.expect(Topic::forwarded); auto& listener : received.descriptors)
                sockets.forwarded.push_back({port, std::move(listener)});
        return sockets;
    }

    Landlock landlock;
    Channels channels;
    std::optional<Job> job;
    std::exception_ptr early_failure;
    std::optional<OwnTerminal> terminal;
    std::string description;
};

Fence::Fence() : state_(std::make_unique<State>()) {
    set_disposition(SIGCHLD, SIG_DFL);  // if it were ignored, no exit status could be had
    ::prctl(PR_SET_DUMPABLE, 1);        // or the child's id maps could not be written
    try {
        state_->fork_init();
    } catch (const Error&) {
        state_->early_failure = std::current_exception();
    }
    ::prctl(PR_SET_DUMPABLE, 0);
}

Fence::~Fence() = default;

InsideSockets Fence::prepare(const FilePlan& plan, const FenceSpec& spec) try {
    if (state_->early_failure) std::rethrow_exception(state_->early_failure);
    const auto orders = write_orders(plan, spec, state_->channels.setup.expect(Topic::staging).descriptors.at(0));
    state_->terminal = spec.terminal;
    state_->channels.setup.send(Topic::orders, orders,
                                spec.terminal ? std::vector{spec.terminal->descriptor} : std::vector<int>{});
    auto sockets = state_->receive_sockets(orders);
    state_->channels.setup.expect(Topic::ready);
    state_->description = describe_fence(sockets, state_->landlock, orders);
    return sockets;
} catch (const KernelRefusal& refusal) {
    throw Error(explain_refusal(refusal, MachineFacts::gather()));
}

const std::string& Fence::description() const {
    return state_->description;
}

void Fence::start() {
    state_->job->relay_signals(state_->terminal);
    state_->channels.setup.send(Topic::start);
}

int Fence::descriptor() const {
    return state_->job->descriptor();
}

std::optional<Ending> Fence::advance() {
    return state_->job->advance();
}

Ending Fence::wait() {
    return state_->job->wait();
}

void Fence::kill() {
    if (state_->job) state_->job->kill();
}

Fd Fence::open_socket(int family) try {
    state_->channels.sockets.send(Topic::open_socket, family);
    auto answer = state_->channels.sockets.expect(Topic::socket);
    return answer.descriptors.empty() ? Fd() : std::move(answer.descriptors.front());
} catch (const Error&) {
    return {};
}

}  // namespace postern::launcher
