#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "cli/command_line.hpp"

namespace postern::cli {

enum class Invocation : std::uint8_t { ready, wants_help };

// Hands each argument to its parameter. Throws Error for a usage error.
Invocation parse_arguments(const Subcommand& command, std::span<const std::string> arguments);

}  // namespace postern::cli
