#pragma once

#include <string>
#include <vector>

#include "launcher/environment.hpp"

namespace postern {

// The command as logs and questions show it. The caller's shell may have expanded into it a credential that was never
// declared as a secret, so the values of variables that look like one, and the logins in URLs, are left out.
std::vector<std::string> without_credentials(std::vector<std::string> command, const Environment& environment);

}  // namespace postern
