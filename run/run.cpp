#include "run/run.hpp"

#include "audit/report.hpp"
#include "base/error.hpp"
#include "base/process/process_setup.hpp"
#include "base/random.hpp"
#include "base/say.hpp"
#include "launcher/refusal.hpp"
#include "run/closing_lines.hpp"
#include "run/commands/inner_run.hpp"
#include "run/commands/worker.hpp"
#include "run/conflicts.hpp"
#include "run/report_file.hpp"
#include "run/users_role.hpp"

namespace postern::run {
namespace {

constexpr std::size_t seed_bytes = 32;

void run_users_command(std::unique_ptr<launcher::Fence>& fence, const RunOptions& options, ReportFile& report,
                       bool& has_policy, Result& result) {
    if (options.command.empty()) throw Error("no command to run: write it after --, as in `postern run -- make`");
    const auto& given = *options.policy;
    const auto site = policy::Site::here();
    policy::PolicyLayers layers(given);
    const auto choice = EntryChoice::make(layers, {}, {options.command, site.workspace});
    const RunBasis basis{&options, &layers, choice.subject, random_bytes(seed_bytes)};

    // The second fork, and the last moment for it: presets may copy variables, and then come the secrets.
    std::optional<Spawner> spawner;
    if (!given.has("--unconfined") && (layers.has_agent(choice.subject) || !choice.split.parts.empty())) {
        layers.read_remotes();
        spawner.emplace([&](const launcher::Channel& dispatcher) { work(basis, dispatcher); });
    }

    auto policy = layers.policy_for(choice.subject);
    AgentSettings agent(policy, site, site.writable_places(policy));
    if (auto remote = agent.remote_names(); !remote.empty())
        policy = layers.policy_for({choice.subject.entries, std::move(remote)});
    agent.admit_remote_servers(policy);
    agent.admit_key_helpers(policy, site);
    agent.hooks().open_in(policy);
    auto places = site.writable_places(policy);
    Setup setup{options,
                site,
                std::move(policy),
                std::move(places),
                choice.split.command,
                basis.placeholder_seed,
                files_that_postern_writes(given, site)};
    has_policy = true;
    if (!setup.policy.requests.unconfined) prepare_to_serve();  // an unconfined command would inherit the changes
    refuse_shared_files(given, setup.policy);
    report.open(given, setup.places);
    refuse_contradictions(given, setup.policy);

    proxy::EventLoop loop;
    UsersRole role(loop, spawner ? &*spawner : nullptr, choice, std::move(agent), setup, result);
    run_stages(loop, fence, setup, role, result);
    role.add_commands_traffic();
}

}  // namespace

Ending run(const RunOptions& options) {
    if (launcher::is_inside_fence() && !options.command.empty())
        return run_from_inside({.command = options.command, .options = options.policy->given});

    // The fork. The fence's first process makes the namespaces while this one reads the policy.
    auto fence = std::make_unique<launcher::Fence>();
    Result result;
    ReportFile report;
    bool has_policy = false;
    result.attempt([&] { run_users_command(fence, options, report, has_policy, result); });
    result.attempt([&] {
        if (!has_policy) report.open_without_policy(*options.policy);
        if (report.path()) report.write(result.redacted(audit::report_json(result.outcome)));
    });
    say(last_line(result.outcome));
    return result.ending();
}

}  // namespace postern::run
