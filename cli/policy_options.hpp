#pragma once

#include "cli/command_line.hpp"
#include "policy/loading/options.hpp"

namespace postern::cli {

// The result lives as long as `command`.
const policy::PolicyOptions& declare_policy_options(Subcommand& command, policy::OptionsOf subcommand);

}  // namespace postern::cli
