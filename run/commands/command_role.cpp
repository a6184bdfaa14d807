#include "run/commands/command_role.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>

#include "base/digest.hpp"
#include "base/say.hpp"
#include "launcher/init/socket_source.hpp"
#include "run/closing_lines.hpp"
#include "secrets/settings/settings_files.hpp"

namespace postern::run {
namespace {

void make_stderr(int descriptor) {
    const Fd null(descriptor < 0 ? checked(::open("/dev/null", O_WRONLY | O_CLOEXEC), "cannot open /dev/null") : -1);
    checked(::dup2(descriptor < 0 ? null.get() : descriptor, STDERR_FILENO), "cannot take the command's stderr");
}

// A model reads this, so it is short and says what to do next.
std::string way_to_ask(const policy::Policy& policy, const audit::Tally& tally) {
    const auto is_approvable = [](const auto& block) { return block.second.detail.approvable; };
    const auto was_refused = [](const auto& block) { return block.first.reason == policy::Reason::not_approved; };
    if (!policy.agent.value) return {};
    if (std::ranges::any_of(tally.blocked.entries, was_refused))
        return "what was not approved stays blocked: go on without it, or tell the user why the task needs it";
    if (std::ranges::none_of(tally.blocked.entries, is_approvable)) return {};
    if (policy.ask.value || policy.reviewer.value)
        return "if the task needs a blocked host, ask for it: postern run --request HOST -- COMMAND";
    return "nobody can approve a request in this run: if the task needs a blocked host, tell the user to start postern "
           "with --allow HOST, or with an entry for this command under `commands:`";
}

}  // namespace

// With no time limit, since the user may have stopped the run with Ctrl-Z.
launcher::Message await_reply(const launcher::Channel& dispatcher) {
    pollfd reply{dispatcher.descriptor(), POLLIN};
    checked(TEMP_FAILURE_RETRY(::poll(&reply, 1, -1)), "cannot wait for the run");
    auto message = dispatcher.receive();
    if (!message) throw Error("the run has ended");
    return std::move(*message);
}

CommandRole::CommandRole(proxy::EventLoop& loop, const launcher::Channel& dispatcher, const launcher::Channel& client,
                         Asked asked, const Setup& setup, Result& result)
    : loop_(&loop),
      dispatcher_(&dispatcher),
      client_(&client),
      asked_(std::move(asked)),
      setup_(&setup),
      result_(&result) {}

// Not earlier: the log may be the run's stderr, and what a secret's source prints there is for the user.
void CommandRole::begin() {
    take_callers_stderr();
    signals_ = loop_->when_readable(client_->descriptor(), [this] { read_signal(); });
    run_ending_ = loop_->when_readable(dispatcher_->descriptor(), [this] {
        if (!dispatcher_->has_news()) return;  // it was a reply
        run_ending_.reset();
        abandon("the run ended before the command started");
    });
}

void CommandRole::take_callers_stderr() {
    if (std::exchange(has_stderr_, true)) return;
    const auto& numbers = asked_.request.caller.numbers;
    const std::size_t index = std::ranges::find(numbers, STDERR_FILENO) - numbers.begin();
    const int given = index < numbers.size() ? asked_.descriptors[index].get() : -1;
    const bool is_relayed = asked_.descriptors.size() > numbers.size() && ::isatty(given) == 1;
    make_stderr(is_relayed ? asked_.descriptors.back().get() : given);
}

void CommandRole::read_signal() {
    unsigned char signal = 0;
    const auto count = ::read(client_->descriptor(), &signal, 1);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count == 1 && started_ && signal > 0 && signal < NSIG) {
        started_->pass_on(signal);
    } else {
        signals_.reset();
        abandon("its caller left before the command started");
    }
}

void CommandRole::abandon(const char* why) {
    if (!started_) throw Error(why);
    is_abandoned_ = true;
    started_->kill();
}

std::optional<Answerer> CommandRole::person_elsewhere() {
    const auto pose = [this](const Question& question, const Reply& reply) {
        auto [ours, theirs] = launcher::Channel::pair();
        dispatcher_->send(launcher::Topic::question, question, {theirs.descriptor()});
        const auto channel = std::make_shared<launcher::Channel>(std::move(ours));
        return loop_->when_readable(channel->descriptor(), [channel, reply] {
            const auto answer = channel->receive();
            reply(answer ? answer->read<Answer>() : Answer{Choice::no, "nobody", "the run has ended"});
        });
    };
    return Answerer{.pose = pose, .name = "the user"};
}

// The words open no file unless the user wrote them. What PATH opens is as for the run, whose own PATH it is.
void CommandRole::complete(launcher::FileRequest& request) {
    const auto& policy = setup_->policy;
    request.trusts_caller =
        std::ranges::count(policy.locks, false, &policy::Lock::options) == (policy.agent.value ? 1 : 0);
    if (const auto& server = asked_.server; server && server->is_users)
        for (const auto& word : server->command)
            request.command.push_back(expand_variables(word, server->variable_forms, current_environment()));
    std::ranges::copy(asked_.hooks.scripts, std::back_inserter(request.readable));
    // A command must not change what a server runs from a cache.
    for (const auto& name : asked_.choice.subject.servers) request.caches += "-mcp-" + sha256_hex(name).substr(0, 12);
}

void CommandRole::complete(launcher::FenceSpec& spec, const launcher::FilePlan& /*plan*/, const masking::Vault& vault) {
    asked_.choice.complete(spec);
    if (asked_.server) asked_.server->complete(spec, setup_->policy, secrets::filter_for(setup_->policy, vault));
    environment_ = spec.environment;
    spec.caller = asked_.request.caller;
    for (const auto& descriptor : asked_.descriptors) spec.caller_descriptors.push_back(descriptor.get());
    if (spec.caller_descriptors.size() == spec.caller->numbers.size()) return;
    spec.terminal = {spec.caller_descriptors.back()};
    spec.caller_descriptors.pop_back();
}

void CommandRole::start(launcher::Fence& fence, const Services& /*services*/) {
    asked_.descriptors.clear();
    const auto& choice = asked_.choice;
    const Lineage lineage{result_->outcome.run_id, false,        choice.subject,
                          choice.split.parts,      environment_, choice.changes,
                          asked_.trusted,          {},           asked_.hooks};
    // A server's own ports, such as a browser's debugger, would lend its hosts to any command.
    dispatcher_->send(launcher::Topic::join, Joining{lineage, choice.subject.servers.empty()},
                      {fence.sockets().descriptor()});
    await_reply(*dispatcher_);
    client_->send(launcher::Topic::ready);
    is_accepted_ = true;
    fence.start_for(*client_);
    started_ = &fence;
}

bool CommandRole::gather_traffic() {
    auto& tally = result_->outcome.traffic;
    try {
        if (!asked_.choice.split.parts.empty()) {
            dispatcher_->send(launcher::Topic::exited);
            add_counts(tally, await_reply(*dispatcher_).read<std::vector<TrafficCount>>());
        }
    } catch (const Error&) {  // the run has ended, and its own parts' traffic is in the log
        line_speaks_ = false;
    }
    const auto counts = counts_of(tally, reported_);
    if (counts.empty()) return !line_speaks_;
    reported_ = tally;
    dispatcher_->send(launcher::Topic::outcome,
                      CommandTraffic{is_part(), asked_.is_agents_hook, asked_.choice.learned_as, counts});
    try {
        line_speaks_ = await_reply(*dispatcher_).read<bool>();
    } catch (const Error&) {  // it takes the traffic while the run ends, but no longer replies
        line_speaks_ = false;
    }
    return !line_speaks_;
}

void CommandRole::ended(bool runs_on) {
    const auto& tally = result_->outcome.traffic;
    if (!tally.blocked.entries.empty()) say(asked_.choice.near_miss);
    if (!line_speaks_) say(way_to_ask(setup_->policy, tally));
    if (runs_on && setup_->policy.agent.value)
        say(
            fmt::format("background processes run on, and later commands reach their ports but cannot signal them; to "
                        "end them: postern stop {}",
                        result_->outcome.run_id));
    result_->settle_exit_code(keeps_exit_code());
    tell_caller();
    result_->ended_as_asked = asked_.server && was_told_to_stop();
}

// Agents end their MCP servers by a signal, or by leaving. The log must not show that as a failure.
bool CommandRole::was_told_to_stop() const {
    constexpr int by_signal = 128;
    const int signal = result_->outcome.command_exit_code.value_or(0) - by_signal;
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || (signal == SIGKILL && is_abandoned_);
}

void CommandRole::tell_caller() {
    if (std::exchange(is_told_, true)) return;
    take_callers_stderr();
    say(last_line(result_->outcome));
    make_stderr(-1);
    signals_.reset();
    const auto ending = result_->ending();
    if (!is_accepted_) client_->send(launcher::Topic::ready);
    client_->send(launcher::Topic::ended,
                  ending.signal != 0 ? W_EXITCODE(0, ending.signal) : W_EXITCODE(ending.code, 0));
}

}  // namespace postern::run
