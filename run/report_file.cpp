#include "run/report_file.hpp"

#include <fcntl.h>

#include <atomic>
#include <csignal>

#include "audit/report.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process/ending.hpp"
#include "policy/site.hpp"
#include "run/conflicts.hpp"

namespace postern::run {
namespace {

// A handler can be given no argument.
std::atomic<const ReportFile*> awaited_report{nullptr};

}  // namespace

void ReportFile::open(const policy::PolicyOptions& options, const WritablePlaces& places) {
    const auto name = options.find("--report");
    if (!name) return;
    if (*name == "-") throw Error("--report takes a file: for stdout, which the command shares, name /dev/stdout");
    descriptor_ = places.open_for_writing(places.workspace() / *name, O_TRUNC, 0666);
    path_ = places.workspace() / *name;
    watch_signals();
}

void ReportFile::open_without_policy(const policy::PolicyOptions& options) {
    const auto name = options.find("--report");
    if (!name) return;
    try {
        const auto policy =
            policy::load_policy({policy::OptionsOf::run, {{"--report", *name}, {"--no-project-policy", ""}}});
        refuse_shared_files(options, policy);
        open(options, policy::Site::here().writable_places(policy));
    } catch (const Error&) {
        path_.reset();
    }
}

void ReportFile::write(std::string_view report) const {
    stop_watching_signals();
    if (path_) write_all(descriptor_.get(), report, "the report " + path_->native());
}

void ReportFile::watch_signals() {
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
        signal_reports_[signal] = audit::report_json({.exit_code = Ending::by_signal(signal).code,
                                                      .signal = signal,
                                                      .error = "a signal ended postern before the command started"});
    }
    awaited_report = this;
    struct sigaction action{};
    action.sa_handler = handle;
    sigfillset(&action.sa_mask);
    for (const auto& [signal, report] : signal_reports_) {
        struct sigaction before{};
        ::sigaction(signal, nullptr, &before);
        if (before.sa_handler != SIG_IGN) ::sigaction(signal, &action, nullptr);
    }
}

// The handlers stay: the fence may have put its own in their place.
void ReportFile::stop_watching_signals() {
    awaited_report = nullptr;
}

void ReportFile::handle(int signal) {
    if (const auto* const self = awaited_report.exchange(nullptr)) {
        const auto& report = self->signal_reports_.find(signal)->second;
        [[maybe_unused]] const auto written = ::write(self->descriptor_.get(), report.data(), report.size());
    }
    die_by(signal);
}

}  // namespace postern::run
