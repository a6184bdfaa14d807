#include "audit/reading/tables.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/utc_time.hpp"

namespace postern::audit {
namespace {

using Cells = std::vector<std::string>;
using Columns = std::vector<SummaryTable::Column>;

// A longer name gets a line of its own, so that one odd host does not push every row off the screen.
constexpr std::size_t widest_name = 48;

std::string list_text(const NameList& list, std::size_t shown = 8) {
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

SummaryTable::Row row_of(std::string_view name, const Activity& activity, const Cells& own,
                         std::vector<SummaryTable::Detail> details) {
    Cells cells = {printable(name),
                   short_time_text(activity.first_seen),
                   std::to_string(activity.outcomes.allowed),
                   std::to_string(activity.outcomes.blocked),
                   std::to_string(activity.outcomes.failed),
                   size_text(activity.bytes_up),
                   size_text(activity.bytes_down),
                   list_text(activity.secrets, 3)};
    cells.insert(cells.end(), own.begin(), own.end());
    std::erase_if(details, [](const auto& detail) { return detail.text.empty(); });
    return {std::move(cells), std::move(details)};
}

void add_askers(SummaryTable::Row& row, const NameList& askers) {
    for (const auto& asker : askers.names) row.details.push_back({"asked by", printable(asker)});
    if (askers.more) row.details.push_back({"asked by", "others too"});
}

std::string detail_lines(const SummaryTable::Row& row) {
    std::string lines;
    for (const auto& [label, text] : row.details)
        lines += fmt::format("{}    {}: {}\n", row.is_nested ? "    " : "", label, text);
    return lines;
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

bool SummaryTable::has_entries(std::size_t column) const {
    return std::ranges::any_of(rows, [column](const Row& row) { return !row.cells[column].empty(); });
}

SummaryTable host_table(std::span<const HostRow* const> hosts) {
    SummaryTable table{columns_of("Host", {{"Why blocked"}})};
    for (const auto* row : hosts) {
        table.rows.push_back(row_of(host_and_port(row->host, row->port), *row, {list_text(row->reasons)},
                                    {{"fix", printable(row->fix)}, {"failed", printable(row->cause)}}));
        add_askers(table.rows.back(), row->askers);
    }
    return table;
}

SummaryTable file_table(std::span<const FileRow* const> files) {
    SummaryTable table{{{"Refused file"}, {"First seen (UTC)"}, {"Access"}, {"Runs", true}, {"Note"}}};
    for (const auto* file : files) {
        auto& row = table.rows.emplace_back();
        row.is_alarming = file->credential && !file->routine;
        const auto* otherwise = file->routine ? "routine probe" : "";
        row.cells = {printable(file->path), short_time_text(file->first_seen), printable(file->access),
                     std::to_string(file->runs), row.is_alarming ? "CREDENTIAL" : otherwise};
        if (!file->setting.empty()) row.details.push_back({"setting", printable(file->setting)});
        if (!file->fix.empty() && !file->routine) row.details.push_back({"fix", printable(file->fix)});
        add_askers(row, file->askers);
    }
    return table;
}

std::string credentials_tried(const Summary& summary) {
    NameList paths;
    for (const auto* file : summary.files())
        if (file->credential && !file->routine) paths.add(file->path);
    return list_text(paths);
}

SummaryTable run_table(std::span<const ActorRow* const> runs) {
    SummaryTable table{columns_of("Run", {{"Exit", true}})};
    for (const auto* row : runs) {
        table.rows.push_back(row_of(
            (row->is_command ? "  └ " : "") + row->name, *row, {row->exit_code ? std::to_string(*row->exit_code) : ""},
            {{"command", printable(row->command)},
             {"unconfined", row->unconfined ? "it ran without the fence, so its traffic is not on record" : ""},
             {"approved", list_text(row->approved)},
             {"contacted", list_text(row->contacted)},
             {"blocked", list_text(row->blocked)},
             {"credentials tried", list_text(row->credentials)},
             {"refused files", list_text(row->refused_files)},
             {"held", list_text(row->held)},
             {"error", printable(boost::replace_all_copy(row->error, "\n", "; "))}}));
        table.rows.back().is_nested = row->is_command;
    }
    return table;
}

SummaryTable subject_table(std::span<const ActorRow* const> subjects) {
    SummaryTable table{columns_of("Subject", {})};
    for (const auto* row : subjects) {
        table.rows.push_back(row_of(row->name, *row, {},
                                    {{"contacted", list_text(row->contacted)}, {"blocked", list_text(row->blocked)}}));
    }
    return table;
}

std::string aligned_text(const SummaryTable& table) {
    Cells lines(table.rows.size() + 1);
    for (std::size_t index = 0; index < table.columns.size(); ++index) {
        if (!table.has_entries(index)) continue;
        const auto& column = table.columns[index];
        auto width = column.heading.size();
        for (const auto& row : table.rows) {
            const auto size = width_of(row.cells[index]);
            if (index > 0 || size <= widest_name) width = std::max(width, size);
        }
        for (std::size_t line = 0; line < lines.size(); ++line) {
            const std::string cell(line == 0 ? column.heading : table.rows[line - 1].cells[index]);
            const auto padding =
                width_of(cell) > width ? '\n' + std::string(width, ' ') : std::string(width - width_of(cell), ' ');
            lines[line] += (column.is_number ? padding + cell : cell + padding) + "  ";
        }
    }
    std::string text;
    for (std::size_t line = 0; line < lines.size(); ++line) {
        text += lines[line].substr(0, lines[line].find_last_not_of(' ') + 1) + '\n';
        if (line > 0) text += detail_lines(table.rows[line - 1]);
    }
    return text;
}

}  // namespace postern::audit
