#pragma once

#include <string>

#include "audit/reading/summary.hpp"

namespace postern::audit {

// GitHub's flavour, for a CI job's page. Nothing from the log can become markup.
std::string summary_markdown(const Summary& summary);

}  // namespace postern::audit
