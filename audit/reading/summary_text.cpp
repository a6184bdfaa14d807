#include "audit/reading/summary_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "audit/reading/tables.hpp"

namespace postern::audit {
namespace {

constexpr std::size_t files_in_overview = 20;
constexpr std::size_t runs_in_overview = 5;
constexpr std::size_t commands_in_overview = 20;  // under each run

template <typename Row>
std::string table_or(const std::vector<const Row*>& rows, SummaryTable (*make_table)(std::span<const Row* const>),
                     std::string_view if_empty) {
    return rows.empty() ? std::string(if_empty) : aligned_text(make_table(rows));
}

std::string first_files_text(const Summary& summary) {
    auto files = summary.files();
    const auto count = files.size();
    if (count == 0) return {};
    files.resize(std::min(count, files_in_overview));
    auto text = '\n' + aligned_text(file_table(files));
    if (files.size() == count) return text;
    return text + fmt::format("These are {} of {} files; --by file lists all.\n", files.size(), count);
}

bool is_eventful(const ActorRow& row) {
    return !row.contacted.names.empty() || !row.blocked.names.empty() || !row.refused_files.names.empty() ||
           !row.credentials.names.empty() || !row.held.names.empty();
}

std::string latest_runs_text(const Summary& summary) {
    const auto rows = summary.runs();
    const auto runs = static_cast<std::size_t>(std::ranges::count(rows, false, &ActorRow::is_command));
    std::vector<const ActorRow*> shown;
    std::size_t runs_met = 0;
    std::size_t commands = 0;
    std::size_t commands_left_out = 0;
    for (const auto* row : rows) {
        if (!row->is_command) ++runs_met;
        if (runs_met + runs_in_overview <= runs) continue;
        if (!row->is_command) commands = 0;
        if (!row->is_command || (is_eventful(*row) && commands++ < commands_in_overview)) {
            shown.push_back(row);
        } else {
            ++commands_left_out;
        }
    }
    auto text = '\n' + aligned_text(run_table(shown));
    if (runs > runs_in_overview)
        text += fmt::format("These are the latest {} of {} runs; --by run lists all.\n", runs_in_overview, runs);
    if (commands_left_out > 0) text += fmt::format("Commands left out: {}; --by run lists all.\n", commands_left_out);
    return text;
}

}  // namespace

std::string summary_text(const Summary& summary, SummaryView view) {
    const auto runs = summary.runs();
    if (runs.empty()) return "No runs on record for this selection.\n";
    if (view == SummaryView::runs) return aligned_text(run_table(runs));
    if (view == SummaryView::files) return table_or(summary.files(), file_table, "No file was refused.\n");
    if (view == SummaryView::subjects)
        return table_or(summary.subjects(), subject_table, "No subjects: only a gateway's log has them.\n");
    auto text = table_or(summary.hosts(), host_table, "No host was contacted or blocked.\n");
    if (view == SummaryView::hosts) return text;
    if (const auto tried = credentials_tried(summary); !tried.empty())
        text.insert(0, fmt::format("CREDENTIALS WERE TRIED, and refused: {}\n\n", tried));
    return text + first_files_text(summary) + latest_runs_text(summary);
}

}  // namespace postern::audit
