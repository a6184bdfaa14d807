#include "run/stages.hpp"

#include <linux/netlink.h>
#include <sys/socket.h>

#include <algorithm>
#include <functional>

#include "audit/run_log.hpp"
#include "base/limits.hpp"
#include "base/say.hpp"
#include "launcher/init/socket_source.hpp"
#include "launcher/plan/layout.hpp"
#include "launcher/plan/ssh_settings.hpp"
#include "launcher/plan/wording.hpp"
#include "run/approvers.hpp"
#include "run/closing_lines.hpp"
#include "run/command_view.hpp"
#include "run/file_request.hpp"
#include "run/opening_line.hpp"
#include "run/report_file.hpp"
#include "run/run_recorder.hpp"
#include "run/server_hints.hpp"
#include "run/serving.hpp"
#include "run/shown_command.hpp"
#include "run/signing/hints.hpp"
#include "run/signing/signer.hpp"
#include "run/token_calls/token_calls.hpp"
#include "run/tool_files.hpp"
#include "run/watching.hpp"
#include "secrets/logins/gained_credentials.hpp"
#include "secrets/logins/login_folders.hpp"
#include "secrets/settings/settings_files.hpp"

namespace postern::run {
namespace {

// What every stage has once the log is open.
struct Run {
    std::unique_ptr<launcher::Fence>& fence;
    Setup& setup;
    Role& role;
    Result& result;
    proxy::EventLoop& loop;
    secrets::Secrets& secrets;
    audit::AuditLog& log;
    std::future<void> starting_tls;
    proxy::EventLoop::Subscription next_flush;
    bool is_running = false;  // in the fence
    std::optional<Signer> signer;
    std::vector<launcher::FolderMirror> mirrors;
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
    audit::log_start(run.log, without_labelled_credentials(command), {run.setup.site.folders, run.setup.folder},
                     run.setup.policy, run.setup.parent);
    return command;
}

void announce(Run& run, const std::string& fence) {
    run.result.outcome.fence = fence;
    audit::log_fence(run.log, fence);
    const bool is_open =
        (run.setup.policy.learn.value && run.setup.parent.empty()) || run.setup.policy.requests.unconfined;
    if (is_open || !run.setup.has("--quiet")) say(fence);
}

launcher::FilePlan plan_files(const Run& run, const Approvers& approvers) {
    const auto& setup = run.setup;
    make_tool_files(setup.policy.files, setup.places);
    auto request = file_request_for(setup.site, setup.policy);
    run.role.complete(request);
    if (run.signer) run.signer->complete(request);
    approvers.protect_reviewer(request);
    if (const auto& log = setup.policy.audit.file.value) request.own_files.push_back(*log);
    request.own_files.insert(request.own_files.end(), setup.own_files.begin(), setup.own_files.end());
    return launcher::FilePlan(request);
}

ReadyFence build_fence(Run& run, launcher::FilePlan& plan, WayOut& way, Approvers& approvers) {
    const auto& policy = run.setup.policy;
    auto view = CommandView::make(run.setup.words, run.setup.site, policy, run.secrets, way, plan);
    if (run.starting_tls.valid()) run.starting_tls.get();
    way.add_authority();
    view.trust(way.authorities, policy, plan);
    view.spec.terminal = approvers.own_terminal();
    run.role.complete(view.spec, plan, *way.vault);
    if (run.signer) run.signer->complete(view.spec, plan);
    std::ranges::move(launcher::ssh_copies(plan.layout()), std::back_inserter(view.spec.files));
    auto published = listen_on_loopback(policy::values_of(policy.publish_ports));
    Applied applied{view.masked, view.withheld, way.description, plan.summary() + view.notes};
    if (run.signer) applied.files += "; git may sign";
    if (!run.setup.notes.empty()) applied.files += "; " + run.setup.notes;
    run.mirrors = secrets::mirror_login_folders(policy, plan, view.spec.files);
    for (const auto& mirror : run.mirrors)
        if (mirror.has_closed_entries())
            applied.files +=
                "; files beside the login need --show " + launcher::path_word(mirror.folder(), plan.layout());
    view.spec.files.push_back({status_path(), status_text(policy, applied)});
    auto inside = run.fence->prepare(plan, view.spec);
    for (auto& mirror : run.mirrors)
        mirror.attach(run.fence->open_mirror(mirror.folder()),
                      std::bind_front(secrets::gains_credential, secrets::filter_for(policy, *way.vault)));
    applied.kernel = run.fence->description();
    if (!run.fence->sees_tries()) applied.kernel += ", no overlay mounts (refused reads in the home folder go unnamed)";
    return {std::move(inside), std::move(published), opening_line(policy, applied)};
}

void tell_ending(Run& run, const launcher::FilePlan& plan) {
    auto& result = run.result;
    bool says_traffic = true;
    result.attempt([&] { says_traffic = run.role.gather_traffic(); });
    if (says_traffic) {
        say(result.redacted(refused_file_lines(result.outcome.traffic, plan.layout().workspace, plan.layout().home) +
                            traffic_lines(result.outcome)));
    }
    say(signing_hint(plan, run.signer.has_value()));
    result.attempt([&] {
        for (const auto& file : plan.hold_new_files()) {
            result.outcome.held.push_back(file.path);
            say(file.message);
        }
    });
    result.attempt([&] { run.role.ended(run.is_running); });
}

// Only the user's own command line can publish a port.
std::unique_ptr<ServerHints> hint_at_servers(Run& run, const ReadyFence& ready) {
    if (!run.setup.parent.empty() || run.setup.has("--quiet")) return nullptr;
    std::set<std::uint16_t> settled;
    for (const auto* ports : {&ready.published, &ready.inside.forwarded}) {
        for (const auto& each : *ports) settled.insert(each.port);
    }
    const auto open_table = [&run] { return run.fence->sockets().open(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG); };
    return std::make_unique<ServerHints>(run.loop, open_table, std::move(settled));
}

// A sync that takes long is done less often, as the proxy waits meanwhile.
void keep_syncing_mirrors(Run& run, proxy::EventLoop::Subscription& timer, std::chrono::milliseconds last_took = {}) {
    if (run.mirrors.empty()) return;
    constexpr std::chrono::milliseconds longest = limits::mirror_interval;
    timer = run.loop.after(std::clamp(last_took * 30, longest / 8, longest), [&] {
        const auto began = std::chrono::steady_clock::now();
        for (auto& mirror : run.mirrors) mirror.sync();
        const auto took = std::chrono::steady_clock::now() - began;
        keep_syncing_mirrors(run, timer, std::chrono::floor<std::chrono::milliseconds>(took));
    });
}

// The command is loading meanwhile, and its first connection waits in the listener's queue.
void serve(Run& run, const launcher::FilePlan& plan, const WayOut& way, ReadyFence ready, Approvers& approvers) {
    run.secrets.start_refreshing();
    proxy::EventLoop::Subscription next_sync;
    keep_syncing_mirrors(run, next_sync);
    const auto recorder = std::make_shared<RunRecorder>(run.loop, run.log, run.result.outcome.traffic, run.setup.policy,
                                                        plan.layout().workspace, plan.layout().home);
    proxy::Client client{way.judge, way.vault, recorder, way.authority, approvers.approver()};
    client.expires = way.grant_expires;
    client.ends_at_expiry = false;
    find_processes_for(client, ready.inside, recorder);
    RefusalWatch refusals(run.loop, *run.fence, plan, run.setup.policy, *recorder);
    auto hints = hint_at_servers(run, ready);
    client.token_caller = make_token_caller(run.loop, way.settings, run.secrets);
    proxy::Proxy proxy(run.loop, way.settings);
    serve_fence(proxy, *run.fence, std::move(ready.inside), std::move(ready.published),
                std::make_shared<proxy::Client>(client));
    auto warm_up = warm_up_tls(run.loop, proxy, way);
    run.result.note_command_ending(await_command(run.loop, *run.fence));
    warm_up.reset();
    refusals.conclude(failed_by_itself(run.result.outcome));
    hints.reset();
    if (run.fence->wait_for_background()) {
        tell_ending(run, plan);
        await_command(run.loop, *run.fence);
        refusals.conclude(failed_by_itself(run.result.outcome));
    }
    run.is_running = false;
    approvers.close();
    await_leftovers(run.loop, proxy);
}

void close_fence(Run& run, const launcher::FilePlan& plan, Approvers& approvers) {
    if (std::exchange(run.is_running, false)) {  // only if postern failed under it
        run.fence->kill();
        run.result.attempt([&] {
            run.result.note_command_ending(run.fence->wait());
            approvers.close();
        });
    }
    for (auto& mirror : run.mirrors) run.result.attempt([&] { say(run.result.redacted(mirror.finish())); });
    tell_ending(run, plan);
}

void run_in_fence(Run& run, Approvers& approvers) {
    policy::grant_requests(run.setup.policy);
    if (run.setup.policy.sign_commits.value) run.signer.emplace(run.setup.places);
    auto plan = plan_files(run, approvers);
    auto way = WayOut::open(run.setup.policy, masking::Vault(run.secrets.keyring(), run.setup.placeholder_seed),
                            run.setup.site.folders.home, run.setup.places);
    auto ready = build_fence(run, plan, way, approvers);
    announce(run, ready.opening_line);
    run.role.start(*run.fence, {&run.secrets, approvers.person()});
    run.is_running = true;
    run.result.attempt([&] { serve(run, plan, way, std::move(ready), approvers); });
    close_fence(run, plan, approvers);
}

void run_without_fence(Run& run) {
    run.fence.reset();
    announce(run, "unconfined, as approved: no fence, no proxy, no masking");
    ReportFile::stop_watching_signals();
    run.result.note_command_ending(launcher::run_unconfined(run.setup.options.command, current_environment()));
}

}  // namespace

void run_stages(proxy::EventLoop& loop, std::unique_ptr<launcher::Fence>& fence, Setup& setup, Role& role,
                Result& result) {
    auto starting_tls = setup.parent.empty() ? start_tls_library_for(setup.policy) : std::future<void>();
    secrets::Secrets secrets(setup.policy.secrets, setup.places, nullptr, setup.known_values);
    result.keyring = secrets.keyring();
    audit::AuditLog log(audit::open_run_log(setup.policy.audit, setup.site, setup.places));
    Run run{fence, setup, role, result, loop, secrets, log, std::move(starting_tls)};
    result.attempt([&] {
        role.begin();
        Approvers approvers(loop, log, setup, role.person_elsewhere(), start_log(run));
        approvers.insist_on_requests(setup.policy);
        if (setup.policy.requests.unconfined) {
            run_without_fence(run);
        } else {
            run_in_fence(run, approvers);
        }
    });
    result.settle_exit_code(role.keeps_exit_code());
    result.attempt([&] { audit::log_end(log, result.outcome); });
}

}  // namespace postern::run
