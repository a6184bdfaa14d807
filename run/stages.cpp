#include "run/stages.hpp"

#include "audit/run_log.hpp"
#include "base/limits.hpp"
#include "base/say.hpp"
#include "launcher/plan/layout.hpp"
#include "run/approvers.hpp"
#include "run/closing_lines.hpp"
#include "run/command_view.hpp"
#include "run/file_request.hpp"
#include "run/opening_line.hpp"
#include "run/run_recorder.hpp"
#include "run/serving.hpp"
#include "run/shown_command.hpp"
#include "run/tool_files.hpp"
#include "run/watching.hpp"

namespace postern::run {
namespace {

// What every stage has once the log is open.
struct Run {
    std::unique_ptr<launcher::Fence>& fence;
    Setup& setup;
    const Hooks& hooks;
    Result& result;
    proxy::EventLoop& loop;
    secrets::Secrets& secrets;
    audit::AuditLog& log;
    proxy::EventLoop::Subscription next_flush;
    bool is_running = false;  // in the fence
};

// A fence in which only the command's exec is left to do.
struct ReadyFence {
    launcher::InsideSockets inside;
    std::vector<launcher::ForwardedPort> published;
    std::string opening_line;
};

// Returns the command as questions show it.
std::vector<std::string> start_log(Run& run) {
    auto& result = run.result;
    result.outcome.run_id = run.log.file().run_id();
    result.outcome.audit_log = run.log.file().name();
    // A command may have come by a real value elsewhere, and put it in a path.
    if (!run.setup.policy.secrets.empty()) run.log.redact = [&](auto lines) { return result.redacted(lines); };
    run.log.on_waiting = [&] { run.next_flush = run.loop.after(limits::audit_batch_delay, [&] { run.log.flush(); }); };
    run.log.on_failure = [&] {
        result.fail(run.log.file().failure());
        if (!run.is_running) return;
        result.fail("the command was stopped, because nothing may go out unrecorded");
        run.fence->kill();
    };

    auto command = run.setup.options.command;
    for (auto& word : command) word = result.redacted(word);
    command = without_credentials(std::move(command), current_environment());
    audit::log_start(run.log, without_labelled_credentials(command), run.setup.site, run.setup.policy);
    return command;
}

void announce(Run& run, const std::string& fence) {
    run.result.outcome.fence = fence;
    audit::log_fence(run.log, fence);
    const bool is_open = run.setup.policy.learn.value || run.setup.policy.requests.unconfined;
    if (is_open || !run.setup.has("--quiet")) say(fence);
}

launcher::FilePlan plan_files(const Setup& setup, const Approvers& approvers) {
    make_tool_files(setup.policy.files, setup.places);
    auto request = file_request_for(setup.site, setup.policy);
    approvers.protect_reviewer(request);
    if (const auto& log = setup.policy.audit.file.value) request.own_files.push_back(*log);
    request.own_files.insert(request.own_files.end(), setup.own_files.begin(), setup.own_files.end());
    launcher::FilePlan plan(request);
    copy_tool_settings(setup.policy, plan);
    return plan;
}

ReadyFence build_fence(Run& run, const launcher::FilePlan& plan, const WayOut& way, Approvers& approvers) {
    const auto& policy = run.setup.policy;
    auto view = CommandView::make(run.setup.options.command, policy, run.secrets, way, plan);
    view.spec.terminal = approvers.own_terminal();
    auto published = listen_on_loopback(policy::values_of(policy.publish_ports));
    Applied applied{view.masked, view.withheld, way.description, plan.summary()};
    view.spec.files.push_back({status_path(), status_text(policy, applied)});
    auto inside = run.fence->prepare(plan, view.spec);
    applied.kernel = run.fence->description();
    return {std::move(inside), std::move(published), opening_line(policy, applied)};
}

void note_ending(Run& run, const Ending& ending, Approvers& approvers) {
    run.is_running = false;
    run.result.note_command_ending(ending);
    approvers.close();
}

// The command is loading meanwhile, and its first connection waits in the listener's queue.
void serve(Run& run, const launcher::FilePlan& plan, const WayOut& way, ReadyFence ready, Approvers& approvers) {
    run.secrets.start_refreshing();
    const auto recorder = std::make_shared<RunRecorder>(run.loop, run.log, run.result.outcome.traffic,
                                                        plan.layout().workspace, plan.layout().home);
    proxy::Client client{way.judge, way.vault, recorder, way.authority, approvers.approver()};
    client.find_process = process_finder(ready.inside, recorder);
    proxy::Proxy proxy(run.loop, way.settings);
    serve_fence(proxy, *run.fence, std::move(ready.inside), std::move(ready.published),
                std::make_shared<proxy::Client>(client));
    auto warm_up = warm_up_tls(run.loop, proxy, way);
    const auto ending = await_command(run.loop, *run.fence);
    warm_up.reset();
    note_ending(run, ending, approvers);
    await_leftovers(run.loop, proxy);
}

void close_fence(Run& run, const launcher::FilePlan& plan, Approvers& approvers) {
    auto& result = run.result;
    if (run.is_running) {  // only if postern failed under it
        run.fence->kill();
        result.attempt([&] { note_ending(run, run.fence->wait(), approvers); });
    }
    if (failed_by_itself(result.outcome)) say(plan.advice());
    say(result.redacted(refused_file_lines(result.outcome.traffic, plan.layout().workspace, plan.layout().home)));
    say(result.redacted(traffic_lines(result.outcome)));
    result.attempt([&] {
        for (const auto& file : plan.hold_new_files()) {
            result.outcome.held.push_back(file.path);
            say(file.message);
        }
    });
    result.attempt(run.hooks.ended);
}

void run_in_fence(Run& run, Approvers& approvers) {
    policy::grant_requests(run.setup.policy);
    const auto plan = plan_files(run.setup, approvers);
    const auto way = WayOut::open(run.setup.policy, run.secrets.keyring());
    auto ready = build_fence(run, plan, way, approvers);
    announce(run, ready.opening_line);
    run.fence->start();
    run.is_running = true;
    run.hooks.started();
    run.result.attempt([&] { serve(run, plan, way, std::move(ready), approvers); });
    close_fence(run, plan, approvers);
}

void run_without_fence(Run& run) {
    run.fence.reset();
    announce(run, "unconfined, as approved: no fence, no proxy, no masking");
    run.hooks.started();
    run.result.note_command_ending(launcher::run_unconfined(run.setup.options.command, current_environment()));
}

}  // namespace

void run_stages(std::unique_ptr<launcher::Fence>& fence, Setup& setup, const Hooks& hooks, Result& result) {
    proxy::EventLoop loop;
    secrets::Secrets secrets(setup.policy.secrets, setup.places);
    result.keyring = secrets.keyring();
    audit::AuditLog log(audit::open_run_log(setup.policy.audit, setup.site, setup.places));
    Run run{fence, setup, hooks, result, loop, secrets, log};
    result.attempt([&] {
        Approvers approvers(loop, log, setup, start_log(run));
        approvers.insist_on_requests(setup.policy);
        if (setup.policy.requests.unconfined) {
            run_without_fence(run);
        } else {
            run_in_fence(run, approvers);
        }
    });
    result.settle_exit_code(setup.has("--keep-exit-code"));
    result.attempt([&] { audit::log_end(log, result.outcome); });
}

}  // namespace postern::run
