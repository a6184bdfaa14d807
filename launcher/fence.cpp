#include "launcher/fence.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

#include <algorithm>
#include <exception>
#include <map>

#include "base/process/signals.hpp"
#include "launcher/init/init.hpp"
#include "launcher/init/job.hpp"
#include "launcher/init/orders.hpp"
#include "launcher/init/socket_source.hpp"
#include "launcher/kernel/outlines.hpp"
#include "launcher/kernel/staging.hpp"
#include "launcher/plan/layout.hpp"
#include "launcher/protect/protector.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {

namespace {

std::string describe_fence(const InsideSockets& sockets, const Landlock& landlock, const Orders& orders,
                           const std::vector<std::string>& losses) {
    std::string text = "namespaces, seccomp, " + landlock.description();
    if (losses.empty() && !landlock.guards_unix_sockets()) text += ", so Unix datagram sockets work only in pairs";
    if (!losses.empty()) text += fmt::format(", no seccomp listener to be had ({})", fmt::join(losses, ", "));
    if (sockets.captured.empty()) text += ", only clients that use the proxy variables get out (no nftables tproxy)";
    if (sockets.handshakes.size() < sockets.captured.size())
        text += ", connect() succeeds even if the host is blocked (no raw sockets)";
    if (orders.guest) text += ", root may use the files of the checkout's owner";
    return text;
}

void store_generated_hooks(const Fd& staging, const MountList& files, const FileLayout& layout) {
    for (const auto& mount : files.mounts) {
        const auto hides_within = [&](const auto& mark) { return is_within(mark.first, mount.path); };
        if (layout.protection.generated.contains(mount.path) && mount.kind == Mount::Kind::scratch &&
            std::ranges::none_of(layout.hidden.marks(), hides_within))
            store_folder(staging, mount.content, mount.path);
    }
}

std::function<Fd(const std::string&)> copy_opener(const Fd& staging, const MountList& files) {
    std::map<std::string, std::string> contents;
    for (const auto& mount : files.mounts)
        if (mount.kind == Mount::Kind::memory) contents.emplace(mount.path, content_path(mount.content));
    const auto folder = std::make_shared<Fd>(checked(::fcntl(staging.get(), F_DUPFD_CLOEXEC, 0), "cannot dup"));
    return [folder, contents = std::move(contents)](const std::string& path) {
        const auto found = contents.find(path);
        if (found == contents.end()) return Fd();
        return Fd(checked(::openat(folder->get(), found->second.c_str(), O_RDWR | O_CLOEXEC), "cannot open its copy"));
    };
}

}  // namespace

struct Fence::State {
    void fork_init() {
        auto [ours, theirs] = Channels::pair();
        const pid_t init = fork_into(CLONE_NEWUSER | CLONE_NEWPID);
        if (init == 0) run_init(std::move(theirs), landlock);
        job.emplace(init, std::move(ours.events));
        sockets.emplace(std::move(ours.sockets));
        channels = std::move(ours);
        try {
            IdMaps::usual().give_to(init);
        } catch (const KernelRefusal&) {
            if (channels.setup.has_news()) channels.setup.receive();  // if it has failed already, that is the cause
            throw;
        }
        channels.setup.send(Topic::mapped);
        news.reset(checked(::epoll_create1(EPOLL_CLOEXEC), "cannot watch the fence"));
        for (const int source : {job->descriptor(), channels.reports.descriptor()}) {
            epoll_event readable{.events = EPOLLIN};
            checked(::epoll_ctl(news.get(), EPOLL_CTL_ADD, source, &readable), "cannot watch the fence");
        }
    }

    // Returns false if none was waiting.
    bool take_report() {
        if (!channels.reports.has_news()) return false;
        const auto report = channels.reports.receive();
        if (!report) return false;
        if (const auto found = receivers.find(report->topic); found != receivers.end())
            found->second(*report, channels.reports);
        return true;
    }

    InsideSockets receive_sockets(const Orders& orders) const {
        auto listeners = channels.setup.expect(Topic::network).descriptors;
        InsideSockets inside{std::move(listeners.at(0)), channels.setup.expect(Topic::network).descriptors,
                             std::move(listeners.at(1))};
        inside.handshakes = channels.setup.expect(Topic::network).descriptors;
        auto tables = channels.setup.expect(Topic::network).descriptors;
        inside.processes = std::move(tables.at(0));
        if (tables.size() > 1) inside.socket_table = std::move(tables[1]);
        for (const auto port : orders.forward_ports)
            for (auto received = channels.setup.expect(Topic::forwarded); auto& listener : received.descriptors)
                inside.forwarded.push_back({port, std::move(listener)});
        return inside;
    }

    Landlock landlock;
    Channels channels;
    std::optional<Job> job;
    std::optional<SocketSource> sockets;
    Fd news;  // readable when the job or the reports are
    std::map<Topic, ReportReceiver> receivers;
    std::exception_ptr early_failure;
    std::optional<OwnTerminal> terminal;
    std::string description;
    TriedStubs tried;
    Fd staging;
    std::vector<Mount> mounts;
};

Fence::Fence() : state_(std::make_unique<State>()) {
    set_disposition(SIGCHLD, SIG_DFL);  // if it were ignored, no exit status could be had
    try {
        checked(::prctl(PR_SET_DUMPABLE, 1), "cannot become dumpable");  // or the child's id maps could not be written
        state_->fork_init();
    } catch (const Error&) {
        state_->early_failure = std::current_exception();
    }
    checked(::prctl(PR_SET_DUMPABLE, 0), "cannot close postern's memory to other processes (PR_SET_DUMPABLE)");
}

Fence::~Fence() = default;

InsideSockets Fence::prepare(const FilePlan& plan, const FenceSpec& spec) try {
    if (state_->early_failure) std::rethrow_exception(state_->early_failure);
    const Fd& staging = state_->staging = std::move(state_->channels.setup.expect(Topic::staging).descriptors.at(0));
    const auto orders = write_orders(plan, spec, staging);
    store_generated_hooks(staging, orders.files, plan.layout());
    write_places(staging, orders.files, orders.guest);
    state_->terminal = spec.terminal;
    state_->channels.setup.send(Topic::orders, orders,
                                spec.terminal ? std::vector{spec.terminal->descriptor} : std::vector<int>{});
    if (spec.caller) state_->channels.setup.send(Topic::orders, true, spec.caller_descriptors);
    on_report(Topic::git, [&protector = plan.protector()](const Message& request, const Channel& reply) {
        reply.send(Topic::git, protector.answer(request.read<GitRequest>()));
    });
    auto sockets = state_->receive_sockets(orders);
    state_->channels.setup.expect(Topic::staging);
    auto stubs = write_stubs(staging, orders.files, orders.guest);
    plan.protector().begin(copy_opener(staging, orders.files));
    const auto losses = state_->channels.setup.expect(Topic::ready).read<std::vector<std::string>>();
    state_->mounts = orders.files.mounts;
    state_->tried = TriedStubs(staging, std::move(stubs));
    state_->description = describe_fence(sockets, state_->landlock, orders, losses);
    return sockets;
} catch (const KernelRefusal& refusal) {
    throw Error(explain_refusal(refusal, MachineFacts::gather()));
}

const std::string& Fence::description() const {
    return state_->description;
}

Fd Fence::open_mirror(const std::string& path) const {
    const auto mount = std::ranges::find(state_->mounts, path, &Mount::path);
    if (mount == state_->mounts.end() || mount->kind != Mount::Kind::scratch) throw Error("cannot mirror " + path);
    return Fd(checked(::openat(state_->staging.get(), content_path(mount->content).c_str(), O_RDONLY | O_CLOEXEC),
                      "cannot mirror " + path));
}

void Fence::start() {
    state_->job->relay_signals(state_->terminal);
    state_->channels.setup.send(Topic::start);
}

void Fence::start_for(const Channel& caller) {
    state_->job->forward_stops(caller);
    state_->channels.setup.send(Topic::start);
}

void Fence::pass_on(int signal) {
    state_->job->pass_on(signal);
}

bool Fence::wait_for_background() {
    return state_->job->wait_for_background();
}

void Fence::on_report(Topic topic, ReportReceiver receiver) {
    state_->receivers[topic] = std::move(receiver);
}

std::vector<std::string> Fence::take_tried() {
    return state_->tried.take();
}

bool Fence::sees_tries() const {
    return state_->tried.can_tell();
}

int Fence::descriptor() const {
    return state_->news.get();
}

std::optional<Ending> Fence::advance() {
    const auto ending = state_->job->advance();
    // A flood of reports must not starve the caller's other work.
    constexpr unsigned batch = 64;
    for (unsigned taken = 0; (ending || taken < batch) && state_->take_report();) ++taken;
    return ending;
}

Ending Fence::wait() {
    for (pollfd news{descriptor(), POLLIN};;) {
        if (const auto ending = advance()) return *ending;
        checked(TEMP_FAILURE_RETRY(::poll(&news, 1, -1)), "cannot wait for the command");
    }
}

void Fence::kill() {
    if (state_->job) state_->job->kill();
}

const SocketSource& Fence::sockets() const {
    return state_->sockets.value();
}

}  // namespace postern::launcher
