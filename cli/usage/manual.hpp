#pragma once

#include <string>

#include "cli/command_line.hpp"

namespace postern::cli {

// postern(1), in roff.
std::string manual_page(const CommandLine& line);

}  // namespace postern::cli
