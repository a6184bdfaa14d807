#pragma once

#include <optional>
#include <span>

#include "cli/command_line.hpp"

namespace postern::cli {

// Gives the exit code if postern was started by one of its names inside a fence.
std::optional<int> run_as_inner_program(std::span<char* const> arguments);

// Each is defined in the file or folder of its name.
void add_run_command(CommandLine& line);
void add_stop_command(CommandLine& line);
void add_explain_command(CommandLine& line);
void add_status_command(CommandLine& line);
void add_doctor_command(CommandLine& line);
void add_trust_command(CommandLine& line);
void add_approve_command(CommandLine& line);
void add_audit_command(CommandLine& line);
void add_cache_command(CommandLine& line);
void add_import_command(CommandLine& line);
void add_presets_command(CommandLine& line);
void add_keygen_command(CommandLine& line);
void add_serve_command(CommandLine& line);
void add_grant_command(CommandLine& line);
void add_env_command(CommandLine& line);
void add_generate_command(CommandLine& line);

}  // namespace postern::cli
