#pragma once

#include <string>

#include "cli/command_line.hpp"

namespace postern::cli {

std::string bash_completion(const CommandLine& line);
std::string zsh_completion(const CommandLine& line);
std::string fish_completion(const CommandLine& line);

}  // namespace postern::cli
