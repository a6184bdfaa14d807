#pragma once

#include <string>
#include <vector>

#include "policy/policy.hpp"

namespace postern::run {

// What was applied besides the policy's rules.
struct Applied {
    std::vector<std::string> masked;    // secrets
    std::vector<std::string> withheld;  // variables
    std::string route;                  // the proxy or gateway that traffic goes through, if any
    std::string files;
    std::string kernel;
};

std::string opening_line(const policy::Policy& policy, const Applied& applied);

}  // namespace postern::run
