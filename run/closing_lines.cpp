#include "run/closing_lines.hpp"

#include <fmt/core.h>

#include <csignal>

#include "base/process/exit_codes.hpp"
#include "base/text.hpp"

namespace postern::run {
namespace {

std::string times(std::uint64_t count) {
    return count > 1 ? fmt::format(" {} times", count) : "";
}

template <typename Key, typename Detail, typename Line>
std::string lines_of(const audit::Counts<Key, Detail>& counts, std::string_view kind, Line line) {
    std::string lines;
    std::size_t named = 0;
    auto unnamed = counts.unlisted;
    for (const auto& [key, entry] : counts.entries) {
        if (named++ < limits::hosts_named_on_stderr) {
            lines += line(key, entry);
        } else {
            unnamed += entry.count;
        }
    }
    if (unnamed > 0) lines += fmt::format("and {} more {}: `postern audit` has them all\n", unnamed, kind);
    return lines;
}

std::string failure_line(const policy::Destination& destination,
                         const audit::Counts<policy::Destination, std::string>::Entry& entry) {
    return fmt::format("{} was allowed but failed{}: {}\n", destination.text(), times(entry.count),
                       printable(entry.detail));
}

}  // namespace

std::string block_line(const audit::BlockKey& key, const audit::BlockCounts::Entry& entry) {
    const auto& verdict = entry.detail;
    auto line = fmt::format("blocked {}{} ({})", key.destination ? key.destination->text() : "a request",
                            times(entry.count), policy::reason_code(key.reason));
    if (!verdict.why.empty()) line += ": " + verdict.why;
    if (!verdict.asker.empty()) line += "; asked by " + verdict.asker;
    if (!verdict.fix.empty() && !verdict.foreseen) line += "; fix: " + verdict.fix;
    return printable(line) + '\n';
}

std::string traffic_lines(const audit::Outcome& outcome) {
    const auto& tally = outcome.traffic;
    // A preset's deny rules are for telemetry, which is worth a line only if it may be why the command failed.
    const auto denial_line = [&](const audit::BlockKey& key, const audit::BlockCounts::Entry& entry) {
        const bool quiet = entry.detail.source.kind == policy::Source::Kind::preset && !failed_by_itself(outcome);
        return quiet ? "" : block_line(key, entry);
    };
    const auto advice_line = [](const auto& advice, const auto& /*entry*/) {
        return fmt::format("{}: {}\n", advice.first.text(), printable(advice.second));
    };
    return lines_of(tally.foreseen, "blocks by deny rules", denial_line) +
           lines_of(tally.failed, "failures", failure_line) + lines_of(tally.advice, "like these", advice_line) +
           lines_of(tally.blocked, "blocks", block_line);
}

bool failed_by_itself(const audit::Outcome& outcome) {
    for (const int interruption : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGKILL}) {
        if (outcome.signal == interruption) return false;
    }
    return outcome.error.empty() && outcome.command_exit_code != 0 && outcome.command_exit_code != exit_code::not_found;
}

std::string last_line(const audit::Outcome& outcome) {
    if (!outcome.error.empty() || outcome.exit_code == outcome.command_exit_code) return outcome.error;
    if (outcome.traffic.blocked.entries.empty()) {
        return fmt::format("exit {}: the command exited 0, but a file above needs your attention", exit_code::blocked);
    }
    return fmt::format(
        "exit {}: the command exited 0, but not all of its traffic got through (a --deny rule marks a block as "
        "expected)",
        exit_code::blocked);
}

}  // namespace postern::run
