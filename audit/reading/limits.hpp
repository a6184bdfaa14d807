#pragma once

#include <cstddef>

namespace postern::limits {

// A run's first line holds its command, and Linux allows that 2 MiB, before escaping.
inline constexpr std::size_t audit_line_bytes = 16U << 20U;

// Rows of each table of `postern audit`. Further hosts and subjects share one row; of runs, the older half goes.
inline constexpr std::size_t summary_rows = 20000;

// Names in one list of a row, such as a run's hosts, and the bytes kept of a name or a command.
inline constexpr std::size_t summary_names = 32;
inline constexpr std::size_t summary_name_bytes = 300;
inline constexpr std::size_t summary_command_bytes = 1000;

inline constexpr std::size_t timeline_bars = 120;

// Rows of each table of the HTML page.
inline constexpr std::size_t page_rows = 1000;

}  // namespace postern::limits
