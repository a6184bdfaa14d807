#pragma once

#include <chrono>
#include <cstddef>

namespace postern::limits {

// Lines wait in memory until there are this many bytes of them, or for this long.
constexpr std::size_t audit_batch_bytes = std::size_t{64} * 1024;
constexpr std::chrono::milliseconds audit_batch_delay{100};

// A longer path or cause is cut short in the log.
constexpr std::size_t audit_text_bytes = 2048;

// Values of one policy key in a run's first line. The rest are counted.
constexpr std::size_t audit_policy_values = 200;

// Destinations remembered as being on record. Past this they are forgotten, and recorded again when next used.
constexpr std::size_t audit_remembered_hosts = 4096;

// Hosts in each list of a report. Further ones are only counted; the log still has them all.
constexpr std::size_t report_hosts = 10000;

// Hosts of each kind that are named on stderr.
constexpr std::size_t hosts_named_on_stderr = 200;

}  // namespace postern::limits
