#pragma once

#include <string>

#include "audit/outcome.hpp"

namespace postern::audit {

// What --report writes.
std::string report_json(const Outcome& outcome);

}  // namespace postern::audit
