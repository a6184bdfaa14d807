#pragma once

#include "cli/policy/options.hpp"
#include "policy/policy.hpp"

// Options that are each sound but make no sense together. These throw Error.
namespace postern {

// Writing the log or the report would ruin a file that has another use.
void refuse_shared_files(const PolicyOptions& options, const Policy& policy);

// One option could not be honoured because of another.
void refuse_contradictions(const PolicyOptions& options, const Policy& policy);

}  // namespace postern
