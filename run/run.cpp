#include "run/run.hpp"

#include "audit/report.hpp"
#include "audit/run_log.hpp"
#include "base/error.hpp"
#include "base/process/exit_codes.hpp"
#include "base/process/process_setup.hpp"
#include "base/say.hpp"
#include "launcher/refusal.hpp"
#include "run/closing_lines.hpp"
#include "run/command_view.hpp"
#include "run/conflicts.hpp"
#include "run/file_request.hpp"
#include "run/opening_line.hpp"
#include "run/published_ports.hpp"
#include "run/run_recorder.hpp"
#include "run/serving.hpp"
#include "run/shown_command.hpp"
#include "run/tool_files.hpp"

namespace postern::run {

Run::Run(const RunOptions& options) : options_(&options) {}

Ending Run::perform() {
    attempt([this] {
        gather();
        approvers_->insist_on_requests(*policy_);
        if (policy_->requests.unconfined) {
            run_without_fence();
        } else {
            run_in_fence();
        }
    });
    if (started_in_fence_) {
        attempt([this] { stop_command(); });
        if (failed_by_itself(outcome_)) say(plan_->advice());
        say(redacted(traffic_lines(outcome_)));
        attempt([this] { hold_files(); });
        if (learning_) attempt([this] { learning_->conclude(outcome_.traffic); });
    }
    settle_exit_code();
    if (log_) attempt([this] { audit::log_end(*log_, outcome_); });
    attempt([this] { write_report(); });
    say(last_line(outcome_));
    return {outcome_.exit_code, outcome_.error.empty() ? outcome_.signal : 0};
}

// Meanwhile the fence's first process makes the namespaces.
void Run::gather() {
    if (options_->command.empty()) throw Error("no command to run: write it after --, as in `postern run -- make`");
    launcher::refuse_inside_fence();
    site_ = policy::Site::here();
    policy_ = policy::load_policy(*options_->policy, options_->command);
    if (!policy_->requests.unconfined) prepare_to_serve();  // an unconfined command would inherit the changes
    places_ = site_.writable_places(*policy_);
    refuse_shared_files(*options_->policy, *policy_);
    report_ = ReportFile::open(*options_->policy, *places_);
    if (report_) report_on_signal_.emplace(*report_);
    refuse_contradictions(*options_->policy, *policy_);
    if (policy_->learn.value) learning_.emplace(options_->policy->find("--learn-into"), *places_);
    secrets_.emplace(policy_->secrets, *places_);
    open_log();
    auto command = options_->command;
    for (auto& word : command) word = redacted(word);
    command = without_credentials(std::move(command), current_environment());
    audit::log_start(*log_, without_labelled_credentials(command), site_, *policy_);
    approvers_.emplace(loop_, *log_, site_, *policy_, *options_, *places_, std::move(command));
}

void Run::open_log() {
    log_.emplace(audit::open_run_log(policy_->audit, site_, *places_));
    outcome_.run_id = log_->file().run_id();
    outcome_.audit_log = log_->file().name();
    // A command may have come by a real value elsewhere, and put it in a path.
    if (!policy_->secrets.empty()) log_->redact = [this](std::string_view lines) { return redacted(lines); };
    log_->on_waiting = [this] { next_flush_ = loop_.after(limits::audit_batch_delay, [this] { log_->flush(); }); };
    log_->on_failure = [this] {
        fail(log_->file().failure());
        if (!started_in_fence_ || outcome_.command_exit_code) return;
        fail("the command was stopped, because nothing may go out unrecorded");
        fence_->kill();
    };
}

void Run::run_without_fence() {
    fence_.reset();
    announce("unconfined, as approved: no fence, no proxy, no masking");
    report_on_signal_.reset();
    note_ending(launcher::run_unconfined(options_->command, current_environment()));
}

void Run::run_in_fence() {
    policy::grant_requests(*policy_);
    make_tool_files(policy_->files, *places_);
    plan_.emplace(file_request());
    copy_tool_settings(*policy_, *plan_);
    const auto way = WayOut::open(*policy_, secrets_->keyring());
    auto view = CommandView::make(options_->command, *policy_, *secrets_, way, *plan_);
    view.spec.terminal = approvers_->own_terminal();
    auto published = listen_on_loopback(policy::values_of(policy_->publish_ports));
    auto inside = fence_->prepare(*plan_, view.spec);
    announce(
        opening_line(*policy_, {view.masked, view.withheld, way.description, plan_->summary(), fence_->description()}));
    fence_->start();
    report_on_signal_.reset();
    started_in_fence_ = true;
    serve(way, std::move(inside), std::move(published));
}

void Run::announce(std::string fence) {
    outcome_.fence = std::move(fence);
    audit::log_fence(*log_, outcome_.fence);
    const bool is_open = learning_ || policy_->requests.unconfined;
    if (is_open || !given("--quiet")) say(outcome_.fence);
}

// The command is loading meanwhile, and its first connection waits in the listener's queue.
void Run::serve(const WayOut& way, launcher::InsideSockets inside, std::vector<launcher::ForwardedPort> published) {
    secrets_->start_refreshing();
    const auto recorder = std::make_shared<RunRecorder>(loop_, *log_, outcome_.traffic);
    const proxy::Client client{way.judge, way.vault, recorder, way.authority, approvers_->approver()};
    proxy::Proxy proxy(loop_, way.settings);
    serve_fence(proxy, *fence_, std::move(inside), std::move(published), std::make_shared<proxy::Client>(client));
    auto warm_up = warm_up_tls(loop_, proxy, way);
    note_ending(await_command(loop_, *fence_));
    warm_up.reset();
    approvers_->close();
    await_leftovers(loop_, proxy);
}

launcher::FileRequest Run::file_request() const {
    auto request = file_request_for(site_, *policy_);
    approvers_->protect_reviewer(request);
    if (const auto& log = policy_->audit.file.value) request.own_files.push_back(*log);
    if (report_) request.own_files.push_back(report_->path());
    if (learning_ && learning_->existing_file()) request.own_files.push_back(*learning_->existing_file());
    return request;
}

void Run::note_ending(const Ending& ending) {
    outcome_.command_exit_code = ending.code;
    outcome_.signal = ending.signal;
}

// It is still running only if postern failed under it.
void Run::stop_command() {
    if (outcome_.command_exit_code) return;
    fence_->kill();
    note_ending(fence_->wait());
    approvers_->close();
}

void Run::hold_files() {
    for (const auto& file : plan_->hold_new_files()) {
        outcome_.held.push_back(file.path);
        say(file.message);
    }
}

void Run::settle_exit_code() {
    if (!outcome_.error.empty()) return;
    outcome_.exit_code = *outcome_.command_exit_code;
    const bool swallowed = !outcome_.traffic.blocked.entries.empty() || !outcome_.held.empty();
    if (outcome_.exit_code == 0 && swallowed && !given("--keep-exit-code")) outcome_.exit_code = exit_code::blocked;
}

void Run::write_report() {
    report_on_signal_.reset();
    if (!policy_) report_ = ReportFile::open_without_policy(*options_->policy);
    if (report_) report_->write(redacted(audit::report_json(outcome_)));
}

void Run::attempt(const std::function<void()>& step) {
    try {
        step();
    } catch (const std::bad_alloc&) {
        fail("out of memory");
    } catch (const std::exception& error) {
        fail(redacted(error.what()));
    }
}

void Run::fail(const std::string& error) {
    outcome_.exit_code = exit_code::refused;
    if (outcome_.error.find(error) != std::string::npos) return;
    outcome_.error += (outcome_.error.empty() ? "" : "\n") + error;
}

std::string Run::redacted(std::string_view text) const {
    return secrets_ ? secrets_->redact(text) : std::string(text);
}

}  // namespace postern::run
