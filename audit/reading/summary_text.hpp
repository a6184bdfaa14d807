#pragma once

#include <cstdint>
#include <string>

#include "audit/reading/summary.hpp"

namespace postern::audit {

enum class SummaryView : std::uint8_t { overview, hosts, files, runs, subjects };

// For a terminal. The overview has all hosts, and the most telling files and runs.
std::string summary_text(const Summary& summary, SummaryView view);

}  // namespace postern::audit
