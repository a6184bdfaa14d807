#pragma once

#include <memory>
#include <vector>

#include "policy/judge.hpp"
#include "policy/policy.hpp"

namespace postern::policy {

// Keeps its own copy of what it needs. A block is approvable if no deny rule, guard or lock stands against it,
// whether or not there is anyone to ask.
std::shared_ptr<const Judge> make_judge(const Policy& policy);

// Allows only what both `outer` and one of `allow` do, as for a grant. `outer` alone judges addresses.
std::shared_ptr<const Judge> narrow_judge(std::shared_ptr<const Judge> outer, std::vector<Rule> allow);

}  // namespace postern::policy
