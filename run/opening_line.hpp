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

// What `postern status` prints, and where inside the fence it finds that.
std::string status_text(const policy::Policy& policy, const Applied& applied);
std::filesystem::path status_path();

}  // namespace postern::run
