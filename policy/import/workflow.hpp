#pragma once

#include <string>
#include <string_view>

#include "policy/import/draft.hpp"

namespace postern::policy {

// Reads harden-runner's allowed-endpoints from a GitHub workflow. Throws Error if it has none.
ImportDraft import_workflow(std::string_view yaml, const std::string& name);

}  // namespace postern::policy
