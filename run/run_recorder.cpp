#include "run/run_recorder.hpp"

#include <termios.h>
#include <unistd.h>

#include <algorithm>

#include "base/say.hpp"
#include "base/timed_write.hpp"
#include "run/closing_lines.hpp"
#include "run/shown_command.hpp"

namespace postern::run {
namespace {

// A command that ends sooner than this after a block has it said once, in the closing lines.
constexpr std::chrono::milliseconds block_notice_delay{500};

bool looks_like_own_server(const policy::Destination& destination) {
    const auto& address = destination.host.address();
    return address && (policy::Network::parse("127.0.0.0/8").contains(*address) ||
                       std::ranges::count(address->bytes(), 0) == std::ssize(address->bytes()));
}

// To know for sure would mean running npm.
bool looks_like_npm_registry(std::string_view host) {
    return host.starts_with("registry.") &&
           (host.find("npm") != std::string_view::npos || host.find("yarn") != std::string_view::npos);
}

}  // namespace

bool stderr_is_taken() {
    if (!takes_output(STDERR_FILENO)) return true;
    termios settings{};
    if (::tcgetattr(STDERR_FILENO, &settings) < 0) return false;
    return (settings.c_lflag & ICANON) == 0 || ::tcgetpgrp(STDERR_FILENO) != ::getpgrp();
}

RunRecorder::RunRecorder(proxy::EventLoop& loop, audit::AuditLog& log, audit::Tally& tally,
                         const policy::Policy& policy, std::string workspace, std::string home)
    : loop_(&loop),
      audit_(&log),
      log_(log),
      tally_(&tally),
      presets_in_force_(policy::values_of(policy.presets)),
      unused_tokens_(policy),
      workspace_(std::move(workspace)),
      home_(std::move(home)),
      files_(log, tally, home_) {}

bool RunRecorder::contacting(const audit::Traffic& traffic, const policy::Verdict& verdict) {
    return log_.contacting(traffic, verdict);
}

void RunRecorder::completed(const audit::Traffic& traffic, const policy::Verdict& verdict) {
    log_.completed(traffic, verdict);
    tally_->allowed.add(*traffic.destination);
    if (traffic.status == 401 || traffic.status == 403) explain_refusal(*traffic.destination);
    note_if_learned(*traffic.destination, verdict);
}

void RunRecorder::failed(const audit::Traffic& traffic, const policy::Verdict& verdict, std::string_view cause) {
    log_.failed(traffic, verdict, cause);
    tally_->failed.add(*traffic.destination, cause);
    note_if_learned(*traffic.destination, verdict);
}

void RunRecorder::blocked(const audit::Traffic& traffic, const policy::Verdict& given) {
    const auto verdict = with_preset_as_fix(traffic, given);
    log_.blocked(traffic, verdict);
    audit::BlockKey key{traffic.destination ? std::optional(*traffic.destination) : std::nullopt, verdict.reason};
    if (verdict.reason == policy::Reason::outside_repository) key.request = verdict.why;
    if (key.destination && !verdict.foreseen && looks_like_own_server(*key.destination)) {
        advise(*key.destination, "nothing listens there inside the fence; for this machine's port, add --forward-port");
    }
    auto& counts = verdict.foreseen ? tally_->foreseen : tally_->blocked;
    const bool gets_a_line = counts.entries.size() < limits::hosts_named_on_stderr && !counts.entries.contains(key);
    counts.add(key, gets_a_line ? first_block(traffic, verdict) : audit::FirstBlock{verdict});
    if (gets_a_line && !verdict.foreseen) say_soon(key);
}

void RunRecorder::advise(const policy::Destination& destination, std::string_view advice) {
    tally_->advice.add({destination, std::string(advice)});
}

void RunRecorder::refused(RefusedFile file) {
    if (file.process) file.process = shown(std::move(*file.process));
    files_.add(std::move(file));
}

ProcessInfo RunRecorder::shown(ProcessInfo process) const {
    return shown_process(std::move(process), [this](std::string_view text) {
        return audit_->redact ? audit_->redact(text) : std::string(text);
    });
}

// A preset also opens the tool's other hosts, and for no more methods than it needs.
policy::Verdict RunRecorder::with_preset_as_fix(const audit::Traffic& traffic, policy::Verdict verdict) {
    const auto* destination = traffic.destination;
    const bool is_unlisted =
        verdict.reason == policy::Reason::not_allowed || verdict.reason == policy::Reason::not_approved;
    if (!destination || !is_unlisted || verdict.fix != "--allow " + policy::rule_for(*destination)) return verdict;
    if (!presets_) presets_ = policy::presets_for_advice();
    if (!hints_) hints_.emplace(policy::PathBase{home_, workspace_});
    using From = policy::RegistryHints::From;
    if (const auto names = presets_->allowing(*destination); !names.empty()) {
        verdict.fix = "--preset " + names.front();
    } else if (const auto hinted = hints_->preset_for(*destination, From::settings)) {
        verdict.fix = "--preset " + *hinted;
    } else if (std::ranges::count(presets_in_force_, "npm") == 0 && looks_like_npm_registry(destination->host.text())) {
        verdict.why += " (if it is not the registry in your own npm settings, use " + verdict.fix + ")";
        verdict.fix = "--preset npm";
    } else if (const auto locked = hints_->preset_for(*destination, From::lock_files_too)) {
        verdict.fix = "--preset " + *locked;
    }
    return verdict;
}

audit::FirstBlock RunRecorder::first_block(const audit::Traffic& traffic, const policy::Verdict& verdict) const {
    const auto process = traffic.process();
    return {verdict, process ? audit::process_in_brief(*process, workspace_, home_) : ""};
}

void RunRecorder::note_if_learned(const policy::Destination& destination, const policy::Verdict& verdict) {
    if (verdict.learned) tally_->learned.add(destination);
}

void RunRecorder::explain_refusal(const policy::Destination& destination) {
    if (refusing_.size() >= limits::report_hosts || !refusing_.insert(destination).second) return;
    for (const auto& preset : presets_in_force_) {
        if (const auto token = unused_tokens_.find(preset, destination)) {
            advise(destination, token->cause + "; fix: --secret " + token->name);
            return;
        }
    }
}

void RunRecorder::say_soon(const audit::BlockKey& key) {
    unsaid_.push_back(key);
    if (unsaid_.size() > 1) return;
    notice_ = loop_->after(block_notice_delay, [this] {
        std::string lines;
        for (const auto& one : std::exchange(unsaid_, {})) lines += block_line(one, tally_->blocked.entries.at(one));
        if (!stderr_is_taken()) say(audit_->redact ? audit_->redact(lines) : lines);
    });
}

}  // namespace postern::run
