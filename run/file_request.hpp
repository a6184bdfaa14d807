#pragma once

#include "launcher/file_plan.hpp"
#include "policy/site.hpp"

namespace postern::run {

// What the policy says of files, in the launcher's terms.
launcher::FileRequest file_request_for(const policy::Site& site, const policy::Policy& policy);

}  // namespace postern::run
