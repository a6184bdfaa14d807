#pragma once

#include "policy/loading/options.hpp"
#include "policy/site.hpp"

// Options that are each sound but make no sense together. These throw Error.
namespace postern::run {

// The report, and the file to learn into if it is there already. No command may change them.
std::vector<std::filesystem::path> files_that_postern_writes(const policy::PolicyOptions& options,
                                                             const policy::Site& site);

// Writing the log or the report would ruin a file that has another use.
void refuse_shared_files(const policy::PolicyOptions& options, const policy::Policy& policy);

// One option could not be honoured because of another.
void refuse_contradictions(const policy::PolicyOptions& options, const policy::Policy& policy);

}  // namespace postern::run
