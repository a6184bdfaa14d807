#include "audit/reading/tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/utc_time.hpp"

namespace postern {
namespace {

using Cells = std::vector<std::string>;
using Columns = std::vector<SummaryTable::Column>;

std::string list_text(const NameList& list) {
    constexpr std::size_t shown = 3;
    std::string text;
    for (const auto& name : std::span(list.names).first(std::min(shown, list.names.size()))) {
        text += (text.empty() ? "" : ", ") + printable(name);
    }
    if (list.more) return text + " and many more";
    return list.names.size() > shown ? fmt::format("{} and {} more", text, list.names.size() - shown) : text;
}

// Every table has a name, then these figures, then its own columns.
Columns columns_of(std::string_view name, const Columns& own) {
    Columns columns = {{name},           {"First seen (UTC)"}, {"Allowed", true}, {"Blocked", true},
                       {"Failed", true}, {"Up", true},         {"Down", true},    {"Secrets"}};
    columns.insert(columns.end(), own.begin(), own.end());
    return columns;
}

Cells cells_of(std::string_view name, const Activity& activity, const Cells& own) {
    Cells cells = {printable(name),
                   short_time_text(activity.first_seen),
                   std::to_string(activity.outcomes.allowed),
                   std::to_string(activity.outcomes.blocked),
                   std::to_string(activity.outcomes.failed),
                   size_text(activity.bytes_up),
                   size_text(activity.bytes_down),
                   list_text(activity.secrets)};
    cells.insert(cells.end(), own.begin(), own.end());
    return cells;
}

std::size_t width_of(std::string_view text) {
    return std::ranges::count_if(text, [](char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; });
}

}  // namespace

std::string size_text(std::uint64_t bytes) {
    if (bytes < 1024) return fmt::format("{} B", bytes);
    auto size = static_cast<double>(bytes) / 1024;
    std::size_t unit = 0;
    for (; size >= 1023.95; ++unit) size /= 1024;
    return fmt::format("{:.1f} {}iB", size, std::string_view("KMGTPE").at(unit));
}

std::string short_time_text(std::chrono::sys_seconds time) {
    auto text = time_text(time);
    text.pop_back();
    std::ranges::replace(text, 'T', ' ');
    return text;
}

SummaryTable host_table(std::span<const HostRow* const> hosts) {
    SummaryTable table{columns_of("Host", {{"Why blocked"}, {"Fix"}})};
    for (const auto* row : hosts) {
        table.rows.push_back(
            cells_of(host_and_port(row->host, row->port), *row, {list_text(row->reasons), printable(row->fix)}));
    }
    return table;
}

SummaryTable run_table(std::span<const ActorRow* const> runs) {
    SummaryTable table{
        columns_of("Run", {{"Exit", true}, {"Contacted"}, {"Blocked hosts"}, {"Held files"}, {"Command"}})};
    for (const auto* row : runs) {
        table.rows.push_back(cells_of(row->name, *row,
                                      {row->exit_code ? std::to_string(*row->exit_code) : "", list_text(row->contacted),
                                       list_text(row->blocked), list_text(row->held), printable(row->command)}));
    }
    return table;
}

SummaryTable subject_table(std::span<const ActorRow* const> subjects) {
    SummaryTable table{columns_of("Subject", {{"Contacted"}, {"Blocked hosts"}})};
    for (const auto* row : subjects) {
        table.rows.push_back(cells_of(row->name, *row, {list_text(row->contacted), list_text(row->blocked)}));
    }
    return table;
}

std::string aligned_text(const SummaryTable& table) {
    Cells lines(table.rows.size() + 1);
    for (std::size_t index = 0; index < table.columns.size(); ++index) {
        const auto& column = table.columns[index];
        std::size_t width = 0;
        for (const auto& row : table.rows) width = std::max(width, width_of(row[index]));
        if (width == 0) continue;
        width = std::max(width, column.heading.size());
        for (std::size_t line = 0; line < lines.size(); ++line) {
            const std::string cell(line == 0 ? column.heading : table.rows[line - 1][index]);
            const std::string padding(width - width_of(cell), ' ');
            lines[line] += (column.is_number ? padding + cell : cell + padding) + "  ";
        }
    }
    std::string text;
    for (const auto& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    return text;
}

}  // namespace postern
