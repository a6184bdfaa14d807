#pragma once

#include <string>

#include "audit/outcome.hpp"

namespace postern::run {

// Both end each line with a line break, and are for say().
std::string block_line(const audit::BlockKey& key, const audit::BlockCounts::Entry& entry);

// Failures, advice and blocks, with the blocks last. Empty if all went well.
std::string traffic_lines(const audit::Outcome& outcome);

// Whether a block may be why the command failed: it was found, it was not interrupted, and postern did not stop it.
bool failed_by_itself(const audit::Outcome& outcome);

// Why the exit code is not the command's. Empty if it is.
std::string last_line(const audit::Outcome& outcome);

}  // namespace postern::run
