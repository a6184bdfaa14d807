#pragma once

#include <stop_token>

#include "launcher/file_plan.hpp"
#include "masking/secret_text.hpp"
#include "policy/secret_spec.hpp"

namespace postern {

// What the command prints. Throws Error, which holds nothing that looks like a value.
SecretText run_source_command(const FromCommand& command, const WritablePlaces& places, const std::stop_token& stop);

// Keeps its program from being changed, and hides the files that it is given, where the value may be. Throws Error.
void protect_source_command(const FromCommand& command, FileRequest& request);

// The same for a command that this run does not start, whose program need not be there.
void protect_unused_source_command(const FromCommand& command, FileRequest& request);

}  // namespace postern
