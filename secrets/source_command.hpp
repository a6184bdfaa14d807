#pragma once

#include <stop_token>

#include "launcher/file_plan.hpp"
#include "policy/secret_spec.hpp"
#include "proxy/masking/matching/secret_text.hpp"

namespace postern::secrets {

// What the command prints. Throws Error, which holds nothing that looks like a value.
masking::SecretText run_source_command(const policy::FromCommand& command, const WritablePlaces& places,
                                       const std::stop_token& stop);

// Keeps its program from being changed, and hides the files that it is given, where the value may be. Throws Error.
void protect_source_command(const policy::FromCommand& command, launcher::FileRequest& request);

// The same for a command that this run does not start, whose program need not be there.
void protect_unused_source_command(const policy::FromCommand& command, launcher::FileRequest& request);

}  // namespace postern::secrets
