#include "launcher/init/init.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/kernel_files.hpp"
#include "base/process/exec.hpp"
#include "base/process/signals.hpp"
#include "launcher/fence.hpp"
#include "launcher/init/orders.hpp"
#include "launcher/init/supervisor.hpp"
#include "launcher/kernel/capabilities.hpp"
#include "launcher/kernel/descriptors.hpp"
#include "launcher/kernel/mount_guard.hpp"
#include "launcher/kernel/mounts.hpp"
#include "launcher/kernel/network.hpp"
#include "launcher/kernel/procfs.hpp"
#include "launcher/kernel/seccomp.hpp"
#include "launcher/kernel/socket_broker.hpp"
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

class Init {
public:
    Init(Channels channels, const Landlock& landlock) : channels_(std::move(channels)), landlock_(landlock) {}

    // The order of the fence.
    [[noreturn]] void run() {
        try {
            // While postern reads its policy:
            ::prctl(PR_SET_PDEATHSIG, SIGKILL);
            forget_start_strings("fence-init");  // not "postern", or pkill would signal both
            inherited_ = close_leaking_descriptors(
                {channels_.setup.descriptor(), channels_.events.descriptor(), channels_.sockets.descriptor()});
            enter_new(CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWIPC);
            channels_.setup.expect(Topic::mapped);
            make_mounts_private();
            channels_.setup.send(Topic::staging, true, {enter_staging().get()});
            kernel_settings_ = mount_proc();
            const Network network;
            send_listeners(network);
            if (::geteuid() == 0) freeze_kernel_settings();
            if (landlock_.guards_unix_sockets()) filter_system_calls(UnixSockets::any);

            // Once it has:
            take_orders();
            if (!landlock_.guards_unix_sockets()) filter_without_landlock();
            const Devices devices;
            mount_files(orders_.files, devices,
                        orders_.guest ? std::optional(orders_.guest->unmapped_group) : std::nullopt);
            supervise(fork_command());
        } catch (...) {
            channels_.setup.send_failure();
        }
        ::_exit(fence_failed);
    }

private:
    // In a user namespace below the first process's, which can therefore keep its capabilities out of reach.
    [[noreturn]] void run_command(const Pipe& mapped) {
        try {
            if (terminal_) take_foreground(terminal_.get());
            forbid_mount_namespaces(kernel_settings_.get());
            char go_on = 0;
            if (::read(mapped.out.get(), &go_on, 1) != 1) ::_exit(fence_failed);
            drop_capabilities(orders_.guest.has_value());
            landlock_.restrict_self(orders_.writable, orders_.sockets, inherited_);
            checked(::chdir(orders_.workspace.c_str()), "cannot enter " + orders_.workspace);
            channels_.setup.send(Topic::ready);
            channels_.setup.expect(Topic::start);
            if (orders_.own_group) take_foreground(STDIN_FILENO);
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
        channels_.setup.send(Topic::network, true, numbers_of_open(ipv4, ipv4 ? network.capture(AF_INET6) : Fd()));
    }

    void take_orders() {
        auto received = channels_.setup.expect(Topic::orders);
        orders_ = received.read<Orders>();
        for (const auto port : orders_.forward_ports)
            channels_.setup.send(
                Topic::forwarded, true,
                numbers_of_open(needed_socket(SOCK_STREAM, port), loopback_socket(AF_INET6, SOCK_STREAM, port)));
        for (const int descriptor : orders_.hidden_descriptors) withhold_descriptor(descriptor, inherited_);
        if (received.descriptors.empty()) return;
        terminal_ = std::move(received.descriptors.front());
        adopt_terminal(terminal_.get(), inherited_);
    }

    // The broker slows each connection, so only a run that needs one has it. If it ends, they all fail.
    void filter_without_landlock() const {
        if (orders_.sockets.empty()) {
            filter_system_calls(UnixSockets::none);
            return;
        }
        SocketBroker broker(orders_.sockets);
        const auto [ours, theirs] = Channel::pair();
        if (fork_into(0) == 0) broker.serve(theirs.expect(Topic::socket).descriptors.at(0));
        ours.send(Topic::socket, true, {filter_system_calls(UnixSockets::brokered).get()});
    }

    pid_t fork_command() {
        const Pipe mapped;
        const pid_t command = fork_into(CLONE_NEWUSER);
        if (command == 0) run_command(mapped);
        (orders_.guest ? orders_.guest->maps : IdMaps::usual()).give_to(command);
        checked(::write(mapped.in.get(), "", 1), "cannot wake the command");
        return command;
    }

    [[noreturn]] void supervise(pid_t command) {
        for (const int descriptor : inherited_) ::close(descriptor);
        channels_.setup = {};
        try {
            MountGuard guard(orders_.files);
            const int status = Supervisor(command, channels_.events, terminal_.get()).run(&channels_.sockets, &guard);
            ::kill(-1, SIGKILL);  // all that is left in this PID namespace
            while (::waitpid(-1, nullptr, __WALL) > 0) continue;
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
    Fd terminal_;
    Fd kernel_settings_;
};

}  // namespace

std::pair<Channels, Channels> Channels::pair() {
    auto setup = Channel::pair();
    auto events = Channel::pair();
    auto sockets = Channel::pair();
    return {Channels{std::move(setup.first), std::move(events.first), std::move(sockets.first)},
            Channels{std::move(setup.second), std::move(events.second), std::move(sockets.second)}};
}

void run_init(Channels channels, const Landlock& landlock) {
    Init(std::move(channels), landlock).run();
}

}  // namespace postern::launcher
