#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/process/ending.hpp"
#include "launcher/fence.hpp"
#include "policy/policy.hpp"

// How a stock agent comes to hand over its commands. Nothing is installed: its fence alone has these settings.
namespace postern::run {

// Outside, for the agent's fence.
void set_hook(launcher::FenceSpec& spec, policy::AgentHook hook);

// Inside. No result unless `started_as` is one of postern's names there. Throws Error.
std::optional<Ending> run_inner_program(std::string_view started_as, std::vector<std::string> arguments);

}  // namespace postern::run
