#pragma once

#include <span>

#include "launcher/file_plan.hpp"
#include "policy/secret_spec.hpp"

namespace postern::secrets {

// Hides each file that a secret comes `from:`. A file that takes its place is not covered from its first moment, so a
// folder that is there only for files that get renewed is hidden whole.
void hide_source_files(std::span<const policy::SecretSpec> specs, launcher::FileRequest& request);

}  // namespace postern::secrets
