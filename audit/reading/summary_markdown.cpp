#include "audit/reading/summary_markdown.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "audit/reading/tables.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace postern::audit {
namespace {

// In a code span only two characters mean anything, and no link or mention is made.
std::string code_span(std::string_view text) {
    if (trimmed(text).empty()) return {};
    std::string span = "`";
    for (const char letter : printable(text))
        span += letter == '`' || letter == '|' ? fmt::format("\\x{:02x}", int{letter}) : std::string(1, letter);
    return span + '`';
}

std::string details_cell(const SummaryTable::Row& row) {
    std::vector<std::string> details;
    details.reserve(row.details.size());
    for (const auto& [label, text] : row.details) details.push_back(fmt::format("{}: {}", label, code_span(text)));
    return fmt::format("{}", fmt::join(details, "<br>"));
}

std::string table_markdown(const SummaryTable& table) {
    std::vector<std::string> lines(table.rows.size() + 2, "|");
    for (std::size_t index = 0; index < table.columns.size(); ++index) {
        if (!table.has_entries(index)) continue;
        const auto& column = table.columns[index];
        lines[0] += fmt::format(" {} |", column.heading);
        lines[1] += column.is_number ? "--:|" : "---|";
        for (std::size_t row = 0; row < table.rows.size(); ++row) {
            const auto& cell = table.rows[row].cells[index];
            lines[row + 2] += fmt::format(" {} |", column.is_number ? cell : code_span(cell));
        }
    }
    lines[0] += " Details |";
    lines[1] += "---|";
    for (std::size_t row = 0; row < table.rows.size(); ++row)
        lines[row + 2] += fmt::format(" {} |", details_cell(table.rows[row]));
    return fmt::format("{}\n", fmt::join(lines, "\n"));
}

template <typename Row>
std::string markdown_section(std::string_view title, const std::vector<const Row*>& rows,
                             SummaryTable (*make_table)(std::span<const Row* const>)) {
    if (rows.empty()) return {};
    const auto shown = std::span(rows).first(std::min(rows.size(), limits::markdown_rows));
    auto text = fmt::format("\n### {}\n\n{}", title, table_markdown(make_table(shown)));
    if (shown.size() == rows.size()) return text;
    return text + fmt::format("\nThe first {} of {}. `postern audit --json` has all.\n", shown.size(), rows.size());
}

}  // namespace

std::string summary_markdown(const Summary& summary) {
    const auto& total = summary.total().outcomes;
    auto text = fmt::format("## postern audit\n\nHosts: {}. Allowed: {}. Blocked: {}. Failed: {}. Refused files: {}.\n",
                            summary.hosts().size(), total.allowed, total.blocked, total.failed, summary.files().size());
    if (summary.runs().empty()) text += "\nNo runs are on record for this selection.\n";
    if (const auto tried = credentials_tried(summary); !tried.empty())
        text += fmt::format("\n> [!CAUTION]\n> Credentials were tried, and refused: {}\n", code_span(tried));
    for (const auto& note : summary.notes()) text += fmt::format("\n> [!WARNING]\n> {}\n", code_span(note));
    return text + markdown_section("Hosts", summary.hosts(), host_table) +
           markdown_section("Refused files", summary.files(), file_table) +
           markdown_section("Subjects", summary.subjects(), subject_table) +
           markdown_section("Runs", summary.runs(), run_table);
}

}  // namespace postern::audit
