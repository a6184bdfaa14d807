#pragma once

#include <string>

#include "cli/command_line.hpp"

namespace postern::cli {

std::string help_page(const CommandLine& line);
std::string help_page(const Subcommand& command);

std::string synopsis(const Subcommand& command);   // "postern run [options] -- COMMAND..."
std::string spelling(const Parameter& parameter);  // "--allow RULE"
std::string explanation(const Parameter& parameter);

}  // namespace postern::cli
