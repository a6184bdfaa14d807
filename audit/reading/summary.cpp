#include "audit/reading/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "audit/format.hpp"
#include "base/abridged.hpp"
#include "base/limits.hpp"
#include "base/shell_words.hpp"

namespace postern::audit {
namespace {

constexpr std::string_view no_host = "(no host named)";
constexpr std::string_view other_rows = "(all others)";

std::string_view bounded_name(std::string_view name) {
    return start_of(name, limits::summary_name_bytes);
}

// No result for a line that is not about traffic. A contact counts as nothing yet, but puts its host on the list.
std::optional<Outcomes> outcomes_of(const AuditEntry& entry) {
    const auto event = entry.event;
    if (event == audit_event::request || event == audit_event::tunnel) return Outcomes{.allowed = entry.count};
    if (event == audit_event::failure) return Outcomes{.failed = entry.count};
    if (event == audit_event::block) return Outcomes{.blocked = entry.count};
    if (event == audit_event::contact) return Outcomes{};
    return std::nullopt;
}

void count_in(Activity& activity, const AuditEntry& entry, const Outcomes& outcomes) {
    activity.first_seen = std::min(activity.first_seen, entry.time);
    activity.last_seen = std::max(activity.last_seen, entry.time);
    activity.outcomes += outcomes;
    activity.bytes_up += entry.bytes_up;
    activity.bytes_down += entry.bytes_down;
    for (const auto name : entry.secrets) activity.secrets.add(name);
}

void list_host(ActorRow& row, std::string_view destination, const Outcomes& outcomes) {
    if (outcomes.total() == 0) {
        if (row.contacted.add(destination)) row.awaiting_outcome.add(destination);
        return;
    }
    const bool is_first_outcome = row.awaiting_outcome.remove(destination);
    if (outcomes.blocked > 0 && is_first_outcome) row.contacted.remove(destination);
    (outcomes.blocked > 0 ? row.blocked : row.contacted).add(destination);
}

void list_asker(NameList& askers, const AuditEntry& entry) {
    askers.add(entry.process, limits::summary_processes, limits::summary_process_bytes);
}

void note_course(ActorRow& run, const AuditEntry& entry) {
    if (entry.event == audit_event::end) {
        run.exit_code = entry.exit_code;
        run.error = bounded_name(entry.error);
    } else if (entry.event == audit_event::held) {
        run.held.add(entry.file);
    } else if (entry.event == audit_event::approval && entry.approved) {
        run.unconfined = run.unconfined || entry.unconfined;
        for (const auto host : entry.hosts) run.approved.add(host);
        for (const auto path : entry.write) run.approved.add(path);
    }
}

// Leaves out rows that only remember the command of a run that the filter did not select.
template <typename Row, typename Order>
std::vector<const Row*> sorted_rows(const std::map<std::string, Row, std::less<>>& rows, Order order) {
    std::vector<const Row*> sorted;
    for (const auto& [name, row] : rows) {
        if (row.first_seen <= row.last_seen) sorted.push_back(&row);
    }
    std::ranges::sort(sorted, {}, order);
    return sorted;
}

auto first_seen_of(const ActorRow* row) {
    return std::pair(row->first_seen, row->position);
}

}  // namespace

std::string host_and_port(std::string_view host, std::uint16_t port) {
    if (port == 0) return std::string(host);
    return host.find(':') == std::string_view::npos ? fmt::format("{}:{}", host, port)
                                                    : fmt::format("[{}]:{}", host, port);
}

bool NameList::add(std::string_view name) {
    return add(name, limits::summary_names, limits::summary_name_bytes);
}

bool NameList::add(std::string_view name, std::size_t most_names, std::size_t most_bytes) {
    name = start_of(name, most_bytes);
    if (name.empty() || more || std::ranges::find(names, name) != names.end()) return false;
    more = names.size() == most_names;
    if (!more) names.emplace_back(name);
    return !more;
}

bool NameList::remove(std::string_view name) {
    return std::erase(names, bounded_name(name)) > 0;
}

void Summary::add(const AuditEntry& entry) {
    const auto is_wanted = [&](std::string_view run) { return run.starts_with(filter_.run) || runs_.contains(run); };
    if (!is_wanted(entry.run) && !is_wanted(entry.parent)) return;
    const bool selected = (!filter_.since || entry.time >= *filter_.since) &&
                          (filter_.subject.empty() || entry.subject == filter_.subject);
    if (!selected && entry.event != audit_event::start) return;

    auto& run = run_row(entry);
    run.last_seen = std::max(run.last_seen, entry.time);
    if (entry.event == audit_event::start) note_start(entry, run);
    if (!selected) return;
    note_course(run, entry);
    if (entry.event == audit_event::file) add_file(entry, run);

    const auto outcomes = outcomes_of(entry);
    count_in(total_, entry, outcomes.value_or(Outcomes{}));
    count_in(run, entry, outcomes.value_or(Outcomes{}));
    if (outcomes) add_traffic(entry, *outcomes, run);
}

void Summary::note_start(const AuditEntry& entry, ActorRow& run) {
    run.command = abridged(shell_line(entry.command), limits::summary_command_bytes);
    run.parent = bounded_name(entry.parent);
    const auto parent = runs_.find(run.parent);
    if (parent == runs_.end() || &parent->second == &run) return;
    run.is_command = true;
    run.family = parent->second.family;
}

void Summary::add_file(const AuditEntry& entry, ActorRow& run) {
    const auto path = bounded_name(entry.path);
    const bool is_alarming = entry.credential && !entry.routine;
    if (!entry.routine) (is_alarming ? run.credentials : run.refused_files).add(path);
    const auto key = fmt::format("{}\n{}\n{}", path, bounded_name(entry.access), bounded_name(entry.setting));
    // No number of other files may crowd out a credential.
    if (files_.size() >= limits::summary_rows * (is_alarming ? 2 : 1) && !files_.contains(key)) {
        note(fmt::format("only the first {} refused files are listed; narrow with --since or --run",
                         limits::summary_rows));
        return;
    }
    auto& row = files_[key];
    row.path = path;
    row.access = bounded_name(entry.access);
    row.setting = bounded_name(entry.setting);
    row.fix = bounded_name(entry.fix);
    row.credential = row.credential || entry.credential;
    row.routine = row.routine && entry.routine;
    ++row.runs;
    row.first_seen = std::min(row.first_seen, entry.time);
    row.last_seen = std::max(row.last_seen, entry.time);
    list_asker(row.askers, entry);
}

void Summary::add_traffic(const AuditEntry& entry, const Outcomes& outcomes, ActorRow& run) {
    const auto destination = host_and_port(entry.host.empty() ? no_host : bounded_name(entry.host), entry.port);
    auto& host = host_row(entry, destination);
    count_in(host, entry, outcomes);
    host.reasons.add(entry.reason);
    list_asker(host.askers, entry);
    if (host.cause.empty()) host.cause = bounded_name(entry.cause);
    if (host.fix.empty() && host.host != other_rows) host.fix = bounded_name(entry.fix);

    list_host(run, destination, outcomes);
    if (!entry.subject.empty()) {
        auto& subject = subject_row(bounded_name(entry.subject));
        count_in(subject, entry, outcomes);
        list_host(subject, destination, outcomes);
    }
    if (outcomes.total() > 0) timeline_.add(entry.time, outcomes);
}

HostRow& Summary::host_row(const AuditEntry& entry, std::string_view destination) {
    if (const auto found = hosts_.find(destination); found != hosts_.end()) return found->second;
    const bool full = hosts_.size() >= limits::summary_rows;
    auto [place, is_new] = hosts_.try_emplace(std::string(full ? other_rows : destination));
    if (full && is_new)
        note(fmt::format("hosts after the first {} share one row; narrow with --since or --run", limits::summary_rows));
    auto& row = place->second;
    row.host = full || entry.host.empty() ? place->first : bounded_name(entry.host);
    row.port = full || entry.host.empty() ? 0 : entry.port;
    return row;
}

ActorRow& Summary::subject_row(std::string_view subject) {
    if (const auto found = subjects_.find(subject); found != subjects_.end()) return found->second;
    const bool full = subjects_.size() >= limits::summary_rows;
    auto [place, is_new] = subjects_.try_emplace(std::string(full ? other_rows : subject));
    if (full && is_new)
        note(fmt::format("subjects after the first {} share one row; narrow with --since or --subject",
                         limits::summary_rows));
    place->second.name = place->first;
    if (is_new) place->second.position = subjects_.size();
    return place->second;
}

ActorRow& Summary::run_row(const AuditEntry& entry) {
    const auto id = bounded_name(entry.run);
    if (const auto found = runs_.find(id); found != runs_.end()) return found->second;
    if (runs_.size() >= limits::summary_rows) {
        std::vector<Rows<ActorRow>::iterator> oldest;
        for (auto place = runs_.begin(); place != runs_.end(); ++place) oldest.push_back(place);
        std::ranges::sort(oldest, {}, [](auto place) { return place->second.last_seen; });
        oldest.resize(oldest.size() / 2);
        for (const auto place : oldest) {
            const bool was_listed = place->second.first_seen <= place->second.last_seen;
            if (was_listed) note("only the latest runs are listed; the hosts and totals count them all");
            runs_.erase(place);
        }
    }
    auto& row = runs_[std::string(id)];
    row.name = id;
    row.position = runs_met_++;
    row.family = {entry.time, row.position};
    return row;
}

std::vector<const HostRow*> Summary::hosts() const {
    return sorted_rows(hosts_, [](const HostRow* row) {
        return std::tuple(row->outcomes.blocked == 0, ~row->outcomes.total(), std::string_view(row->host), row->port);
    });
}

std::vector<const ActorRow*> Summary::runs() const {
    return sorted_rows(runs_, [](const ActorRow* row) { return std::pair(row->family, row->position); });
}

std::vector<const FileRow*> Summary::files() const {
    return sorted_rows(files_, [](const FileRow* row) {
        return std::tuple(row->routine, !row->credential, std::string_view(row->path), std::string_view(row->access),
                          std::string_view(row->setting));
    });
}

std::vector<const ActorRow*> Summary::subjects() const {
    return sorted_rows(subjects_, first_seen_of);
}

void Summary::note(std::string text) {
    if (std::ranges::find(notes_, text) == notes_.end()) notes_.push_back(std::move(text));
}

}  // namespace postern::audit
