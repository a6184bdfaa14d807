#pragma once

#include <span>
#include <string>
#include <vector>

#include "audit/reading/summary.hpp"

namespace postern::audit {

// What the terminal and the page both show. Cells are printable.
struct SummaryTable {
    struct Column {
        std::string_view heading;
        bool is_number = false;
    };

    // Too long for a column, so it stands below its row.
    struct Detail {
        std::string_view label;
        std::string text;
    };

    struct Row {
        std::vector<std::string> cells;
        std::vector<Detail> details;  // none is empty
        bool is_alarming = false;
        bool is_nested = false;
    };

    std::vector<Column> columns;
    std::vector<Row> rows;

    bool has_entries(std::size_t column) const;
};

SummaryTable host_table(std::span<const HostRow* const> hosts);
SummaryTable file_table(std::span<const FileRow* const> files);
SummaryTable run_table(std::span<const ActorRow* const> runs);
SummaryTable subject_table(std::span<const ActorRow* const> subjects);

// A list for a headline, without routine probes. Empty if there were none.
std::string credentials_tried(const Summary& summary);

// Columns without any entry are left out.
std::string aligned_text(const SummaryTable& table);

std::string size_text(std::uint64_t bytes);                  // "1.5 MiB"
std::string short_time_text(std::chrono::sys_seconds time);  // "2027-01-02 08:10:11"

}  // namespace postern::audit
