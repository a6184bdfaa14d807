#include "audit/reading/summary_page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "audit/reading/tables.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace postern::audit {
namespace {

std::string html_text(std::string_view text) {
    std::string html;
    for (const char letter : printable(text)) {
        const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
        html += is_markup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
    }
    return html;
}

std::string outcomes_text(const Outcomes& outcomes) {
    return fmt::format("{} allowed, {} blocked, {} failed", outcomes.allowed, outcomes.blocked, outcomes.failed);
}

// The style sheet lays the parts along or across, and keeps the smallest visible.
std::string stacked_bar(const Outcomes& outcomes, std::uint64_t largest, std::string_view title) {
    auto html = fmt::format(R"(<div class="bar" role="img" title="{}{}">)", title, outcomes_text(outcomes));
    for (const auto& [kind, count] : {std::pair("allowed", outcomes.allowed), std::pair("failed", outcomes.failed),
                                      std::pair("blocked", outcomes.blocked)}) {
        if (count == 0) continue;
        const auto percent = 100 * static_cast<double>(count) / static_cast<double>(largest);
        html += fmt::format(R"(<i class="{}" style="flex-basis:{:.2f}%"></i>)", kind, percent);
    }
    return html + "</div>";
}

std::string step_text(std::chrono::seconds step) {
    for (const auto& [unit, size] : {std::pair("day", 86400), std::pair("hour", 3600), std::pair("minute", 60)}) {
        if (step.count() == size) return unit;
        if (step.count() > size) return fmt::format("{} {}s", step.count() / size, unit);
    }
    return step.count() == 1 ? "second" : fmt::format("{} seconds", step.count());
}

std::string timeline_section(const Timeline& timeline) {
    const auto& bars = timeline.bars();
    if (bars.empty()) return {};
    std::uint64_t largest = 0;
    for (const auto& [time, outcomes] : bars) largest = std::max(largest, outcomes.total());
    const auto start = bars.begin()->first;
    const auto end = bars.rbegin()->first + timeline.step();
    auto html = fmt::format(
        R"(<h2>Timeline</h2><p>Requests and tunnels every {}. The tallest bar is {}.</p><div class="timeline">)",
        step_text(timeline.step()), largest);
    for (auto time = start; time < end; time += timeline.step()) {
        html += stacked_bar(bars.contains(time) ? bars.at(time) : Outcomes{}, largest, short_time_text(time) + ": ");
    }
    return html + fmt::format("</div><p class=\"axis\"><span>{}</span><span>{} UTC</span></p>\n",
                              short_time_text(start), short_time_text(end));
}

std::string totals_section(const Summary& summary) {
    const auto& total = summary.total();
    std::string html =
        total.first_seen > total.last_seen
            ? "<p>The log has nothing for this selection.</p>"
            : fmt::format("<p>{} to {} UTC</p>", short_time_text(total.first_seen), short_time_text(total.last_seen));
    if (!summary.filter().run.empty()) html += fmt::format("<p>Only run {}</p>", html_text(summary.filter().run));
    if (!summary.filter().subject.empty()) html += fmt::format("<p>Only {}</p>", html_text(summary.filter().subject));
    for (const auto& note : summary.notes()) html += fmt::format(R"(<p class="note">{}</p>)", html_text(note));
    if (const auto tried = credentials_tried(summary); !tried.empty())
        html += fmt::format(R"(<p class="note alarm">Credentials were tried, and refused: {}</p>)", html_text(tried));
    html += "<dl>";
    const auto figure = [&html](std::string_view name, const auto& value, std::string_view kind = {}) {
        const auto key = kind.empty() ? "" : fmt::format(R"(<i class="{}"></i>)", kind);
        html += fmt::format("<div><dt>{}{}</dt><dd>{}</dd></div>", key, name, value);
    };
    figure("Runs", summary.runs().size());
    figure("Hosts", summary.hosts().size());
    figure("Allowed", total.outcomes.allowed, "allowed");
    figure("Blocked", total.outcomes.blocked, "blocked");
    figure("Failed", total.outcomes.failed, "failed");
    figure("Refused files", summary.files().size());
    figure("Sent", size_text(total.bytes_up));
    figure("Received", size_text(total.bytes_down));
    return html + "</dl>\n";
}

std::string_view row_style(const SummaryTable::Row& row) {
    if (row.is_alarming) return R"( class="alarm")";
    return row.is_nested ? R"( class="nested")" : "";
}

// `bars` is empty or has one entry for each row, which follows the row's name.
std::string table_html(const SummaryTable& table, const std::vector<std::string>& bars) {
    std::string head;
    std::vector<std::string> rows(table.rows.size());
    for (std::size_t index = 0; index < table.columns.size(); ++index) {
        if (!table.has_entries(index)) continue;
        const auto* style = table.columns[index].is_number ? R"( class="number")" : "";
        const bool has_bar = index == 0 && !bars.empty();
        head += fmt::format("<th{}>{}</th>{}", style, table.columns[index].heading, has_bar ? "<th>Traffic</th>" : "");
        for (std::size_t row = 0; row < rows.size(); ++row) {
            rows[row] += fmt::format("<td{}>{}</td>", style, html_text(table.rows[row].cells[index]));
            if (has_bar) rows[row] += fmt::format("<td>{}</td>", bars[row]);
        }
    }
    auto html = fmt::format("<div class=\"table\"><table><thead><tr>{}</tr></thead>\n", head);
    for (std::size_t row = 0; row < rows.size(); ++row) {
        html += fmt::format("<tbody{}><tr>{}</tr>", row_style(table.rows[row]), rows[row]);
        for (const auto& [label, text] : table.rows[row].details) {
            html += fmt::format(R"(<tr class="detail"><td colspan="{}">{}: <code>{}</code></td></tr>)",
                                table.columns.size() + 1, label, html_text(text));
        }
        html += "</tbody>\n";
    }
    return html + "</table></div>\n";
}

template <typename Row>
std::string table_section(std::string_view title, std::vector<const Row*> rows,
                          SummaryTable (*make_table)(std::span<const Row* const>)) {
    if (rows.empty()) return {};
    auto html = fmt::format("<h2>{}</h2>", title);
    if (rows.size() > limits::page_rows) {
        html += fmt::format(R"(<p class="note">The first {} of {}. <code>postern audit --json</code> has all.</p>)",
                            limits::page_rows, rows.size());
        rows.resize(limits::page_rows);
    }
    std::vector<std::string> bars;
    if constexpr (std::is_base_of_v<Activity, Row>) {
        std::uint64_t largest = 0;
        for (const auto* row : rows) largest = std::max(largest, row->outcomes.total());
        bars.reserve(rows.size());
        for (const auto* row : rows) bars.push_back(stacked_bar(row->outcomes, largest, ""));
    }
    return html + table_html(make_table(rows), bars);
}

}  // namespace

std::string summary_page(const Summary& summary) {
    auto runs = summary.runs();
    std::ranges::stable_sort(runs, std::greater(), &ActorRow::family);
    const auto body = totals_section(summary) + timeline_section(summary.timeline()) +
                      table_section("Hosts", summary.hosts(), host_table) +
                      table_section("Refused files", summary.files(), file_table) +
                      table_section("Subjects", summary.subjects(), subject_table) +
                      table_section("Runs, latest first", runs, run_table);
    constexpr std::string_view slot = "<!-- summary -->";
    std::string page(audit_page_files().front().content);
    return page.replace(page.find(slot), slot.size(), body);
}

}  // namespace postern::audit
