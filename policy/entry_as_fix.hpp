#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace postern::policy {

// The fix for a command that can neither give an option nor have a request approved.
inline std::string entry_as_fix(std::string_view key, std::string_view value) {
    return fmt::format("the user can add {} to `{}` in the policy", value, key);
}

}  // namespace postern::policy
