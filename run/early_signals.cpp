#include "run/early_signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "audit/report.hpp"
#include "base/process/ending.hpp"

namespace postern::run {
namespace {

// A handler can be given no argument.
std::atomic<const ReportOnSignal*> awaited_report{nullptr};

}  // namespace

ReportOnSignal::ReportOnSignal(const ReportFile& file) : descriptor_(file.descriptor()) {
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
        reports_[signal] = audit::report_json({.exit_code = Ending::by_signal(signal).code,
                                               .signal = signal,
                                               .error = "a signal ended postern before the command started"});
    }
    awaited_report = this;
    struct sigaction action{};
    action.sa_handler = handle;
    sigfillset(&action.sa_mask);
    for (const auto& [signal, report] : reports_) {
        struct sigaction before{};
        ::sigaction(signal, nullptr, &before);
        if (before.sa_handler != SIG_IGN) ::sigaction(signal, &action, nullptr);
    }
}

// The handlers stay: the fence may have put its own in their place.
ReportOnSignal::~ReportOnSignal() {
    awaited_report = nullptr;
}

void ReportOnSignal::handle(int signal) {
    if (const auto* const self = awaited_report.exchange(nullptr)) {
        const auto& report = self->reports_.find(signal)->second;
        [[maybe_unused]] const auto written = ::write(self->descriptor_, report.data(), report.size());
    }
    die_by(signal);
}

}  // namespace postern::run
