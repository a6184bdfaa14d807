#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "policy/policy.hpp"

namespace postern::policy {

// One key of the policy, spelt as in a file ("allow", "files.mode"), with its values as text.
struct Setting {
    std::string_view key;
    SourcedList<std::string> values;  // never empty
};

// Every key that has a value, for `explain` and the audit log. A longer list than `most_values` ends in "and N more".
std::vector<Setting> describe(const Policy& policy, std::size_t most_values = std::numeric_limits<std::size_t>::max());

}  // namespace postern::policy
