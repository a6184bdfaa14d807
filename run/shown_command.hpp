#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/process/environment.hpp"
#include "base/process/process_info.hpp"

namespace postern::run {

// The command as logs and questions show it. The caller's shell may have expanded into it a credential that was never
// declared as a secret, so the values of variables that look like one, and the logins in URLs, are left out.
std::vector<std::string> without_credentials(std::vector<std::string> command, const Environment& environment);

// Also leaves out what follows a label, as in "Bearer X", "--password X", "X-Api-Key: X" and "-u me:X". That is a
// guess, so it is for the log, which is kept, and not for a question, which must show what will run.
std::vector<std::string> without_labelled_credentials(std::vector<std::string> command);

// Both of those, after `redact` has taken out the secrets, and without the queries of URLs. Long texts are cut short.
using Redact = std::function<std::string(std::string_view)>;
ProcessInfo shown_process(ProcessInfo process, const Redact& redact);

}  // namespace postern::run
