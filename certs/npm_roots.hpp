#pragma once

#include <span>
#include <string>

#include "certs/trust_sources.hpp"

namespace postern::certs {

// npm trusts what Node.js does, unless a `ca` or `cafile` setting takes the place of all that. This looks for one in
// the variables, in the user's and the system's settings, and in `project_files`.
bool npm_replaces_roots(const VariableLookup& lookup, std::span<const std::string> project_files);

}  // namespace postern::certs
