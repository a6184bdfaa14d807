#include "run/users_role.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/say.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"
#include "launcher/file_attempt.hpp"
#include "run/commands/hooks.hpp"
#include "run/refused_files.hpp"
#include "run/report_file.hpp"
#include "secrets/settings/settings_files.hpp"

namespace postern::run {
namespace {

std::string commands_blocks_line(const audit::Tally& tally) {
    std::vector<std::string> hosts;
    hosts.reserve(tally.blocked.entries.size());
    for (const auto& [key, entry] : tally.blocked.entries)
        hosts.push_back(key.destination ? key.destination->text() : "a request");
    if (hosts.empty()) return {};
    const auto named = std::min(hosts.size(), limits::hosts_named_on_stderr);
    return fmt::format("the agent's commands were blocked from {}{}: `postern audit` shows which",
                       fmt::join(std::span(hosts).first(named), ", "), named < hosts.size() ? " and more" : "");
}

// Each command's own lines went to the agent, which may keep them to itself.
std::string commands_credentials_line(const audit::Tally& tally) {
    if (tally.credentials.entries.empty()) return {};
    return fmt::format(
        "the agent's commands tried credentials, such as {}, and were refused: `postern audit` shows which",
        printable(tally.credentials.entries.begin()->first.path));
}

// An agent goes on without a hook that fails, and shows nobody what it said.
std::string hooks_refusal_lines(audit::Tally tally, const Setup& setup) {
    const auto& files = setup.policy.files;
    const auto& home = setup.site.folders.home.native();
    const bool takes_options = std::ranges::all_of(setup.policy.locks, &policy::Lock::options);
    const auto fix_with = takes_options ? launcher::FixWith::options : launcher::FixWith::policy;
    for (auto& [key, entry] : tally.files.entries) {
        auto& file = entry.detail;
        const auto holds_it = [&](const auto& place) { return is_within(file.path, place.value.native()); };
        // No command is advised to write in the agent's folder, but a hook may where the agent itself can.
        if (file.access != FileAccess::write || !file.fix.empty() ||
            std::ranges::none_of(files.tool_folders, holds_it) || std::ranges::any_of(files.protect, holds_it))
            continue;
        file.fix = launcher::fix_to_write(shell_word(file.path), fix_with);
        if (std::error_code ignored; !std::filesystem::exists(file.path, ignored))
            file.fix.insert(0, "create it, then ");
    }
    const auto lines = refused_file_lines(tally, setup.site.workspace, home);
    return lines.empty() ? "" : "a hook of the agent's was refused files, so it may not have done its job:\n" + lines;
}

}  // namespace

UsersRole::UsersRole(proxy::EventLoop& loop, Spawner* spawner, EntryChoice choice, AgentSettings agent, Setup& setup,
                     Result& result)
    : loop_(&loop),
      spawner_(spawner),
      choice_(std::move(choice)),
      agent_(std::move(agent)),
      setup_(&setup),
      result_(&result),
      learning_(setup.policy, setup.options.policy->find("--learn-into"), setup.places) {
    if (!setup.policy.agent.value) return;
    setup.notes = setup.policy.agent_preset.hook == policy::AgentHook::none
                      ? "the agent's commands share its fence, but for those that it starts with `postern run`"
                      : "each of the agent's commands has a fence of its own";
    setup.notes += agent_.notes();
}

void UsersRole::complete(launcher::FileRequest& request) {
    request.command = setup_->options.command;
    std::ranges::copy(policy::values_of(setup_->policy.agent_preset.readable), std::back_inserter(request.readable));
    if (setup_->policy.agent.value) request.caches += "-agent";  // a command must not change what it runs from there
}

void UsersRole::complete(launcher::FenceSpec& spec, const launcher::FilePlan& plan, const masking::Vault& vault) {
    if (!spawner_) return;
    choice_.complete(spec);
    agent_.complete(spec, plan, secrets::filter_for(setup_->policy, vault));
    const auto path = spec.environment["PATH"];
    set_hook(spec, setup_->policy.agent_preset.hook);
    lineage_ = {{}, setup_->policy.agent.value, choice_.subject, choice_.split.parts, spec.environment, {},
                {}, agent_.servers(),           agent_.hooks()};
    lineage_.environment["PATH"] = path;  // a stand-in takes its folder off again
}

void UsersRole::start(launcher::Fence& fence, const Services& services) {
    if (spawner_) {
        lineage_.run_id = result_->outcome.run_id;
        dispatcher_.emplace(*loop_, *spawner_, *services.secrets, services.person, setup_->policy.learn.value);
        dispatcher_->serve(fence.sockets(),
                           {lineage_, !lineage_.is_agent});  // an agent's own ports would let a command drive it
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

void UsersRole::ended(bool /*runs_on*/) {
    const auto& tally = result_->outcome.traffic;
    if (!tally.blocked.entries.empty() && !setup_->policy.agent.value) say(choice_.near_miss);
    say(result_->redacted(commands_blocks_line(traffic_.of_commands)));
    say(result_->redacted(commands_credentials_line(traffic_.of_commands)));
    say(result_->redacted(hooks_refusal_lines(traffic_.of_hooks, *setup_)));
    if (!setup_->policy.learn.value) return;
    if (setup_->policy.agent.value) {
        auto learned = traffic_.learned;
        learned[{"agent"}] = tally;
        learning_.conclude(learned);
        return;
    }
    auto all = tally;
    for (const auto& [entry, learned] : traffic_.learned) {
        all.learned.entries.insert(learned.learned.entries.begin(), learned.learned.entries.end());
    }
    learning_.conclude({{{}, all}});
}

void UsersRole::add_commands_traffic() {
    add_counts(result_->outcome.traffic, counts_of(traffic_.of_commands));
}

}  // namespace postern::run
