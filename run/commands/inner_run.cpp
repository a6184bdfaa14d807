#include "run/commands/inner_run.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>

#include "base/limits.hpp"
#include "base/process/inner_programs.hpp"
#include "launcher/init/job.hpp"
#include "launcher/refusal.hpp"
#include "run/approvals/terminal_relay.hpp"
#include "run/serving.hpp"

namespace postern::run {
namespace {

launcher::Channel connect_outwards() {
    if (::access(inner_program::postern, F_OK) != 0) launcher::refuse_inside_fence();
    constexpr std::string_view problem = "cannot reach the postern outside the fence, so the command does not run";
    Fd socket(checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), problem));
    sockaddr_un address{AF_UNIX};
    command_socket_name.copy(&address.sun_path[0], sizeof address.sun_path);
    checked(TEMP_FAILURE_RETRY(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address),
                                         sizeof address.sun_family + command_socket_name.size())),
            problem);
    return launcher::Channel(std::move(socket));
}

// Returns when the command is about to start.
launcher::Channel hand_over(const CommandRequest& request, const std::optional<launcher::OwnTerminal>& terminal) {
    auto descriptors = request.caller.numbers;
    if (descriptors.size() > limits::command_descriptors)
        throw Error(fmt::format("a command can inherit {} descriptors at most", limits::command_descriptors));
    if (terminal) descriptors.push_back(terminal->descriptor);
    auto outside = connect_outwards();
    outside.send(launcher::Topic::command, request, descriptors);
    if (!outside.receive()) throw Error("the postern outside the fence has gone, so the command does not run");

    // Whoever is at the other end of a pipe must notice when the command closes it.
    const Fd null(checked(::open("/dev/null", O_RDWR | O_CLOEXEC), "cannot open /dev/null"));
    for (const int descriptor : request.caller.numbers)
        if (descriptor != STDERR_FILENO && ::isatty(descriptor) == 0) checked(::dup2(null.get(), descriptor), "dup2");
    return outside;
}

// A terminal controls one session only, so the command gets one of its own, joined to this process's.
Ending run_on_terminal(const CommandRequest& request, UserTerminal& users) {
    proxy::EventLoop loop;
    TerminalRelay relay(loop, users);
    const auto terminal = relay.open();
    launcher::Job job(0, hand_over(request, terminal));
    job.relay_signals(terminal);
    const auto ending = await_command(loop, job);
    relay.close();
    if (ending.signal == SIGINT && users.in_foreground()) ::kill(0, SIGINT);  // as the Ctrl-C would have
    return ending;
}

}  // namespace

Ending run_from_inside(CommandRequest request) {
    request.environment = current_environment();
    request.caller = launcher::Caller::of_this_process();
    if (::isatty(STDIN_FILENO) == 1 && ::isatty(STDOUT_FILENO) == 1)
        if (const auto terminal = UserTerminal::open()) return run_on_terminal(request, *terminal);
    launcher::Job job(0, hand_over(request, std::nullopt));
    job.relay_signals(std::nullopt);
    return job.wait();
}

}  // namespace postern::run
