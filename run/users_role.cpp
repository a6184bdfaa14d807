#include "run/users_role.hpp"

#include <fmt/format.h>

#include "base/say.hpp"
#include "run/report_file.hpp"

namespace postern::run {
namespace {

std::string commands_blocks_line(const audit::Tally& tally) {
    std::vector<std::string> hosts;
    for (const auto& [key, entry] : tally.blocked.entries)
        hosts.push_back(key.destination ? key.destination->text() : "a request");
    if (hosts.empty()) return {};
    const auto named = std::min(hosts.size(), limits::hosts_named_on_stderr);
    return fmt::format("the agent's commands were blocked from {}{}: `postern audit` shows which",
                       fmt::join(std::span(hosts).first(named), ", "), named < hosts.size() ? " and more" : "");
}

}  // namespace

UsersRole::UsersRole(proxy::EventLoop& loop, Spawner* spawner, EntryChoice choice, Setup& setup, Result& result)
    : loop_(&loop),
      spawner_(spawner),
      choice_(std::move(choice)),
      setup_(&setup),
      result_(&result),
      learning_(setup.policy, setup.options.policy->find("--learn-into"), setup.places) {
    if (setup.policy.agent.value)
        setup.notes = "an agent: each command that it starts with `postern run` has its own fence";
}

void UsersRole::complete(launcher::FenceSpec& spec) {
    if (!spawner_) return;
    choice_.complete(spec, {});
    environment_ = spec.environment;
}

void UsersRole::start(launcher::Fence& fence, const Services& services) {
    if (spawner_) {
        const bool is_agent = setup_->policy.agent.value;
        dispatcher_.emplace(*loop_, *spawner_, *services.secrets, services.person);
        // An agent's own ports would let a command drive it.
        dispatcher_->serve(
            fence.sockets(),
            {{result_->outcome.run_id, is_agent, choice_.subject, choice_.split.parts, environment_}, !is_agent});
    }
    fence.start();
    ReportFile::stop_watching_signals();
}

bool UsersRole::gather_traffic() {
    if (!dispatcher_) return true;
    traffic_ = dispatcher_->finish();
    dispatcher_.reset();
    add_counts(result_->outcome.traffic, counts_of(traffic_.of_parts));
    return true;
}

void UsersRole::ended() {
    const auto& tally = result_->outcome.traffic;
    if (!tally.blocked.entries.empty() && !setup_->policy.agent.value) say(choice_.near_miss);
    say(result_->redacted(commands_blocks_line(traffic_.of_commands)));
    if (!setup_->policy.learn.value) return;
    auto all = tally;
    for (const auto& [name, learned] : traffic_.learned) add_counts(all, counts_of(learned));
    learning_.conclude(all);
}

void UsersRole::add_commands_traffic() {
    add_counts(result_->outcome.traffic, counts_of(traffic_.of_commands));
}

}  // namespace postern::run
