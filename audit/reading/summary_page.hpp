#pragma once

#include <string>

#include "audit/reading/summary.hpp"
#include "base/embedded_file.hpp"

namespace postern::audit {

std::span<const EmbeddedFile> audit_page_files();  // page.html, built in

// One HTML page that runs no script and loads nothing.
std::string summary_page(const Summary& summary);

}  // namespace postern::audit
