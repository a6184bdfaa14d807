#pragma once

#include <string>

#include "audit/reading/summary.hpp"

namespace postern {

// One HTML page that runs no script and loads nothing.
std::string summary_page(const Summary& summary);

}  // namespace postern
