#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace postern::limits {

// ---- The size of the log ----

// Blocks or failures of one host and reason that get a line each. Further ones are counted.
inline constexpr std::size_t audit_repeats_written = 100;
// Counts are written after the first interval, and then at intervals that double up to the longest.
inline constexpr std::chrono::seconds audit_first_count_interval{1};
inline constexpr std::chrono::seconds audit_longest_count_interval{600};
// A host that has been quiet for this long gets a line for each block again.
inline constexpr std::chrono::seconds audit_repeats_forgotten{60};
// Contacts, blocks and failures of one client, in an hour, whose lines have a path and a process.
inline constexpr std::size_t audit_detailed_lines = 1000;
// Once a run has logged this much, all its traffic is counted. The second applies if the day's log is large already.
inline constexpr std::uint64_t audit_run_detail_bytes = 64UL << 20U;
inline constexpr std::uint64_t audit_late_run_detail_bytes = 256UL << 10U;
inline constexpr std::uint64_t audit_large_day_bytes = 256UL << 20U;
// A run that has logged this much, which takes about a million hosts, is stopped.
inline constexpr std::uint64_t audit_run_bytes = 256UL << 20U;
// Above this, the traffic in the oldest logs of the folder is replaced by counts.
inline constexpr std::uint64_t audit_folder_bytes = 1UL << 30U;

// ---- Reading the log ----

// Processes listed under a host or file, and the bytes kept of each with its parents.
inline constexpr std::size_t summary_processes = 4;
inline constexpr std::size_t summary_process_bytes = 600;
// Rows of each table in Markdown. GitHub takes 1 MiB for a step's summary.
inline constexpr std::size_t markdown_rows = 100;

// ---- Processes ----

// What is read of a command line, what is kept of it, and what of its folder and of each parent's.
inline constexpr std::size_t process_read_bytes = 32UL * 1024;
inline constexpr std::size_t process_command_bytes = 1000;
inline constexpr std::size_t process_text_bytes = 300;
inline constexpr std::size_t process_parents = 8;
// Descriptors looked at in search of a socket's owner.
inline constexpr std::size_t process_descriptors_searched = 50000;
// Lookups in a run whose process is noted, in case it is gone when its connection is judged, and for how long.
inline constexpr std::size_t process_lookups = 2000;
inline constexpr std::chrono::seconds process_lookup_time{5};

// ---- Refused files ----

// Files that a run lists, and as many again that hold credentials. Further ones are only counted.
inline constexpr std::size_t refused_files = 1000;
// Of those, the files with one fix. Further ones count as their folder.
inline constexpr std::size_t refused_files_with_one_fix = 20;
// Lines about files on stderr.
inline constexpr std::size_t refused_file_lines = 12;
// What --learn looks at, in search of credentials, before it proposes a path.
inline constexpr std::size_t learned_entries_searched = 2000;
inline constexpr long learned_file_bytes = 64L * 1024;
// How often refused reads are collected while the command runs.
inline constexpr std::chrono::seconds refused_reads_interval{1};

}  // namespace postern::limits
