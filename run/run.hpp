#pragma once

#include <functional>
#include <optional>

#include "audit/audit_log.hpp"
#include "audit/outcome.hpp"
#include "launcher/fence.hpp"
#include "policy/site.hpp"
#include "run/approvers.hpp"
#include "run/early_signals.hpp"
#include "run/learning.hpp"
#include "run/report_file.hpp"
#include "run/run_options.hpp"
#include "run/way_out.hpp"
#include "secrets/secrets.hpp"

namespace postern::run {

// One command, from its policy to its report. Each part comes into being in turn, and a failure at any point still
// leads to an ending that is said, logged and reported with the parts that there are.
class Run {
public:
    explicit Run(const RunOptions& options);

    // Call it once. Its signal, if any, is one that postern should die by.
    Ending perform();

private:
    void gather();
    void open_log();
    void run_without_fence();
    void run_in_fence();
    launcher::FileRequest file_request() const;
    void announce(std::string fence);
    void serve(const WayOut& way, launcher::InsideSockets inside, std::vector<launcher::ForwardedPort> published);
    void note_ending(const Ending& ending);

    void stop_command();
    void hold_files();
    void settle_exit_code();
    void write_report();

    void attempt(const std::function<void()>& step);
    void fail(const std::string& error);
    std::string redacted(std::string_view text) const;
    bool given(std::string_view option) const { return options_->policy->has(option); }

    // First: see the conditions at Fence().
    std::optional<launcher::Fence> fence_{std::in_place};
    const RunOptions* options_;
    audit::Outcome outcome_;
    proxy::EventLoop loop_;
    policy::Site site_;
    std::optional<policy::Policy> policy_;
    std::optional<WritablePlaces> places_;
    std::optional<ReportFile> report_;
    std::optional<ReportOnSignal> report_on_signal_;
    std::optional<Learning> learning_;
    std::optional<secrets::Secrets> secrets_;
    std::optional<audit::AuditLog> log_;
    proxy::EventLoop::Subscription next_flush_;
    std::optional<Approvers> approvers_;
    std::optional<launcher::FilePlan> plan_;
    bool started_in_fence_ = false;
};

}  // namespace postern::run
