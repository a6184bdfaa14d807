#pragma once

#include "launcher/file_plan.hpp"
#include "policy/site.hpp"

namespace postern::run {

// What the policy says of files, in the launcher's terms.
launcher::FileRequest file_request_for(const policy::Site& site, const policy::Policy& policy);

// Loads a policy file and plans its files as a run in the current folder would, but reads no secret. Throws Error.
void check_policy_file(const std::string& text);

// What `command` would find closed, open and private. Reads no secret. Throws Error.
std::vector<launcher::ViewLine> describe_home_view(const policy::Policy& policy, std::vector<std::string> command);

}  // namespace postern::run
