#include "launcher/init/init.hpp"

#include <fmt/core.h>
#include <linux/netlink.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/process/exec.hpp"
#include "base/process/signals.hpp"
#include "launcher/calls/call_service.hpp"
#include "launcher/fence.hpp"
#include "launcher/init/call_handlers.hpp"
#include "launcher/init/orders.hpp"
#include "launcher/init/supervisor.hpp"
#include "launcher/kernel/capabilities.hpp"
#include "launcher/kernel/descriptors.hpp"
#include "launcher/kernel/handshakes.hpp"
#include "launcher/kernel/mount_guard.hpp"
#include "launcher/kernel/mounts.hpp"
#include "launcher/kernel/network.hpp"
#include "launcher/kernel/procfs.hpp"
#include "launcher/kernel/seccomp.hpp"
#include "launcher/kernel/staging.hpp"
#include "launcher/kernel/start_strings.hpp"
#include "launcher/kernel/terminal.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {
namespace {

constexpr int fence_failed = 125;
constexpr std::uint16_t lookup_port = 53;

std::vector<int> numbers_of_open(const Fd& first, const Fd& second) {
    std::vector<int> numbers;
    for (const auto* descriptor : {&first, &second})
        if (*descriptor) numbers.push_back(descriptor->get());
    return numbers;
}

Fd needed_socket(int type, std::uint16_t port) {
    Fd socket = loopback_socket(AF_INET, type, port);
    require(static_cast<bool>(socket), FenceStep::other,
            fmt::format("cannot listen on port {} inside the fence", port));
    return socket;
}

// A helper, as git has, may outlast its command by a moment.
bool has_running_children() {
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    const auto deadline = std::chrono::steady_clock::now() + limits::straggler_time;
    for (pid_t child = 0; (child = ::waitpid(-1, nullptr, WNOHANG | __WALL)) >= 0;) {
        const std::chrono::nanoseconds left = deadline - std::chrono::steady_clock::now();
        const timespec pause{0, left.count()};
        if (left.count() <= 0) return true;
        if (child == 0) ::sigtimedwait(&ended, nullptr, &pause);  // whatever ends the wait, the loop looks again
    }
    return false;
}

class Init {
public:
    Init(Channels channels, const Landlock& landlock) : channels_(std::move(channels)), landlock_(landlock) {}

    // The order of the fence.
    [[noreturn]] void run() {
        try {
            // While postern reads its policy:
            checked(::prctl(PR_SET_PDEATHSIG, SIGKILL), "cannot tie the fence's life to postern's");
            forget_start_strings("fence-init");  // not "postern", or pkill would signal both
            inherited_ = close_leaking_descriptors({channels_.setup.descriptor(), channels_.events.descriptor(),
                                                    channels_.sockets.descriptor(), channels_.reports.descriptor()});
            enter_new(CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWIPC);
            channels_.setup.expect(Topic::mapped);
            make_mounts_private();
            channels_.setup.send(Topic::staging, true, {enter_staging().get()});
            kernel_settings_ = mount_proc();
            scatter_process_ids(kernel_settings_.get());
            const Network network;
            send_listeners(network);
            send_process_tables();
            if (::geteuid() == 0) freeze_kernel_settings();
            filter_system_calls();

            // Once it has:
            take_orders();
            const Devices devices(orders_.inner_program);
            mount_files(orders_.files, devices, orders_.guest, [&] { channels_.setup.send(Topic::staging); });
            add_call_handlers(calls_, orders_, channels_.reports);
            supervise(fork_command());
        } catch (...) {
            channels_.setup.send_failure();
        }
        ::_exit(fence_failed);
    }

private:
    // In a user namespace below the first process's, which can therefore keep its capabilities out of reach.
    [[noreturn]] void run_command(const Channel& init) {
        try {
            if (terminal_) take_foreground(terminal_.get());
            if (orders_.caller) checked(::setpgid(0, 0), "cannot start a process group");
            forbid_mount_namespaces(kernel_settings_.get());
            const bool can_trap = init.expect(Topic::mapped).read<bool>();
            drop_capabilities(orders_.guest.has_value());
            landlock_.restrict_self(orders_.writable, orders_.sockets, inherited_);
            const auto& folder = orders_.caller ? orders_.caller->folder : orders_.workspace;
            checked(::chdir(folder.c_str()), "cannot enter " + folder);
            channels_.setup.send(Topic::ready, trap_calls(init, can_trap));
            channels_.setup.expect(Topic::start);
            if (orders_.own_group) take_foreground(STDIN_FILENO);
            if (orders_.caller) orders_.caller->pass_to_command(inherited_);
            become_command(orders_.arguments, orders_.environment, command_mask_);
        } catch (...) {
            channels_.setup.send_failure();
        }
        ::_exit(fence_failed);
    }

    void send_listeners(const Network& network) const {
        channels_.setup.send(
            Topic::network, true,
            numbers_of_open(needed_socket(SOCK_STREAM, inside_proxy_port), needed_socket(SOCK_DGRAM, lookup_port)));
        const Fd ipv4 = network.capture(AF_INET);
        const Fd ipv6 = ipv4 ? network.capture(AF_INET6) : Fd();
        channels_.setup.send(Topic::network, true, numbers_of_open(ipv4, ipv6));
        channels_.setup.send(Topic::network, true,
                             numbers_of_open(ipv4 ? divert_handshakes(ipv4, AF_INET) : Fd(),
                                             ipv6 ? divert_handshakes(ipv6, AF_INET6) : Fd()));
    }

    void send_process_tables() const {
        const Fd processes(checked(::open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC), "cannot open /proc"));
        const Fd socket_table(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
        channels_.setup.send(Topic::network, true, numbers_of_open(processes, socket_table));
    }

    void take_orders() {
        auto received = channels_.setup.expect(Topic::orders);
        orders_ = received.read<Orders>();
        for (const auto port : orders_.forward_ports)
            channels_.setup.send(
                Topic::forwarded, true,
                numbers_of_open(needed_socket(SOCK_STREAM, port), loopback_socket(AF_INET6, SOCK_STREAM, port)));
        for (const int descriptor : orders_.hidden_descriptors) withhold_descriptor(descriptor, inherited_);
        if (orders_.caller) {
            replace_inherited(inherited_, channels_.setup.expect(Topic::orders).descriptors, orders_.caller->numbers);
            if (received.descriptors.empty()) checked(::setsid(), "cannot start a session");
        }
        if (received.descriptors.empty()) return;
        terminal_ = std::move(received.descriptors.front());
        adopt_terminal(terminal_.get(), inherited_);
    }

    // In the command's process, since the first process must stay free to make the calls that it answers.
    // Returns what this machine cannot do.
    std::vector<std::string> trap_calls(const Channel& init, bool can_trap) const {
        const bool is_guarded = landlock_.guards_unix_sockets();
        const Fd listener =
            can_trap ? trap_system_calls(calls_.traps(), is_guarded ? UnixSockets::any : UnixSockets::streams) : Fd();
        init.send(Topic::trapped, true, numbers_of_open(listener, Fd()));
        if (listener) {
            init.expect(Topic::start);
            return {};
        }
        if (!is_guarded && !orders_.sockets.empty())
            throw Error(
                "--allow-socket needs Landlock 9, or a machine that allows ptrace and has no other seccomp supervisor: "
                "have the service listen on a loopback port, and use --forward-port");
        if (!is_guarded) limit_unix_sockets(UnixSockets::none);
        return calls_.losses();
    }

    pid_t fork_command() {
        auto [ours, theirs] = Channel::pair();
        const pid_t command = fork_into(CLONE_NEWUSER);
        if (command == 0) run_command(theirs);
        (orders_.guest ? orders_.guest->maps : IdMaps::usual()).give_to(command);
        ours.send(Topic::mapped, !calls_.traps().empty() && can_inspect(command, theirs.descriptor()));
        theirs = {};
        if (auto trapped = ours.receive(); trapped && !trapped->descriptors.empty()) {
            calls_.start(std::move(trapped->descriptors.front()), orders_.guest.has_value());
            ours.send(Topic::start);
        }
        return command;
    }

    Supervisor::Group command_group() const {
        if (orders_.caller) return Supervisor::Group::own_for_caller;
        return terminal_ ? Supervisor::Group::own : Supervisor::Group::shared;
    }

    [[noreturn]] void supervise(pid_t command) {
        for (const int descriptor : inherited_) ::close(descriptor);
        channels_.setup = {};
        try {
            MountGuard guard(orders_.files);
            Supervisor supervisor(command, channels_.events, command_group());
            const int status = supervisor.run(&channels_.sockets, &guard);
            if (orders_.caller && WIFEXITED(status) && has_running_children()) {
                channels_.events.send(Topic::exited, status);
                supervisor.run(&channels_.sockets, &guard);
            }
            ::kill(-1, SIGKILL);  // all that is left in this PID namespace
            while (::waitpid(-1, nullptr, __WALL) > 0) continue;
            calls_.stop();
            channels_.events.send(Topic::ended, status);
            ::_exit(0);
        } catch (...) {
            channels_.events.send_failure();
        }
        ::_exit(fence_failed);
    }

    const sigset_t command_mask_ = block_all_signals();
    Channels channels_;
    const Landlock& landlock_;
    std::vector<int> inherited_;
    Orders orders_;
    CallService calls_;
    Fd terminal_;
    Fd kernel_settings_;
};

}  // namespace

std::pair<Channels, Channels> Channels::pair() {
    auto setup = Channel::pair();
    auto events = Channel::pair();
    auto sockets = Channel::pair();
    auto reports = Channel::pair();
    return {
        Channels{std::move(setup.first), std::move(events.first), std::move(sockets.first), std::move(reports.first)},
        Channels{std::move(setup.second), std::move(events.second), std::move(sockets.second),
                 std::move(reports.second)}};
}

void run_init(Channels channels, const Landlock& landlock) {
    Init(std::move(channels), landlock).run();
}

}  // namespace postern::launcher
