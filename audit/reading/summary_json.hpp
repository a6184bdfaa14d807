#pragma once

#include <string>

#include "audit/reading/summary.hpp"

namespace postern::audit {

std::string summary_json(const Summary& summary);

}  // namespace postern::audit
