#pragma once

#include "policy/loading/options.hpp"
#include "policy/policy.hpp"

// Options that are each sound but make no sense together. These throw Error.
namespace postern::run {

// Writing the log or the report would ruin a file that has another use.
void refuse_shared_files(const policy::PolicyOptions& options, const policy::Policy& policy);

// One option could not be honoured because of another.
void refuse_contradictions(const policy::PolicyOptions& options, const policy::Policy& policy);

}  // namespace postern::run
