#include "run/run.hpp"

#include "audit/report.hpp"
#include "base/error.hpp"
#include "base/process/process_setup.hpp"
#include "base/say.hpp"
#include "launcher/refusal.hpp"
#include "run/closing_lines.hpp"
#include "run/conflicts.hpp"
#include "run/learning.hpp"
#include "run/report_file.hpp"
#include "run/stages.hpp"

namespace postern::run {
namespace {

Setup read_setup(const RunOptions& options) {
    if (options.command.empty()) throw Error("no command to run: write it after --, as in `postern run -- make`");
    launcher::refuse_inside_fence();
    auto site = policy::Site::here();
    auto policy = policy::load_policy(*options.policy, options.command);
    auto places = site.writable_places(policy);
    return {options, std::move(site), std::move(policy), std::move(places)};
}

void run_and_learn(std::unique_ptr<launcher::Fence>& fence, Setup setup, ReportFile& report, Result& result) {
    const auto& options = *setup.options.policy;
    if (!setup.policy.requests.unconfined) prepare_to_serve();  // an unconfined command would inherit the changes
    refuse_shared_files(options, setup.policy);
    report.open(options, setup.places);
    refuse_contradictions(options, setup.policy);
    const Learning learning(setup.policy, options.find("--learn-into"), setup.places);
    for (const auto& file : {report.path(), learning.existing_file()})
        if (file) setup.own_files.push_back(*file);

    const auto conclude = [&] {
        if (setup.policy.learn.value) learning.conclude(result.outcome.traffic);
    };
    run_stages(fence, setup, {.started = ReportFile::stop_watching_signals, .ended = conclude}, result);
}

}  // namespace

Ending run(const RunOptions& options) {
    // The fork. The fence's first process makes the namespaces while this one reads the policy.
    auto fence = std::make_unique<launcher::Fence>();
    Result result;
    ReportFile report;
    bool has_policy = false;
    result.attempt([&] {
        auto setup = read_setup(options);
        has_policy = true;
        run_and_learn(fence, std::move(setup), report, result);
    });
    result.attempt([&] {
        if (!has_policy) report.open_without_policy(*options.policy);
        if (report.path()) report.write(result.redacted(audit::report_json(result.outcome)));
    });
    say(last_line(result.outcome));
    return result.ending();
}

}  // namespace postern::run
