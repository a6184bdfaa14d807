#pragma once

#include <functional>
#include <optional>

#include "audit/audit_log.hpp"
#include "audit/outcome.hpp"
#include "cli/run/approvers.hpp"
#include "cli/run/early_signals.hpp"
#include "cli/run/learning.hpp"
#include "cli/run/report_file.hpp"
#include "cli/run/run_options.hpp"
#include "cli/run/site.hpp"
#include "cli/run/way_out.hpp"
#include "cli/secrets.hpp"
#include "launcher/fence.hpp"

namespace postern {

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
    FileRequest file_request() const;
    void announce(std::string fence);
    void serve(const WayOut& way, InsideSockets inside, std::vector<ForwardedPort> published);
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
    std::optional<Fence> fence_{std::in_place};
    const RunOptions* options_;
    Outcome outcome_;
    EventLoop loop_;
    Site site_;
    std::optional<Policy> policy_;
    std::optional<WritablePlaces> places_;
    std::optional<ReportFile> report_;
    std::optional<ReportOnSignal> report_on_signal_;
    std::optional<Learning> learning_;
    std::optional<Secrets> secrets_;
    std::optional<AuditLog> log_;
    EventLoop::Subscription next_flush_;
    std::optional<Approvers> approvers_;
    std::optional<FilePlan> plan_;
    bool started_in_fence_ = false;
};

}  // namespace postern
