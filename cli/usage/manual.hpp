#pragma once

#include <string>

#include "cli/command_line.hpp"

namespace postern {

// postern(1), in roff.
std::string manual_page(const CommandLine& line);

}  // namespace postern
