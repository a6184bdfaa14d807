#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "base/paths/user_folders.hpp"
#include "policy/host.hpp"

namespace postern::policy {

// The smallest policy file that allows these destinations: sorted, and ending in a line break.
std::string learned_policy(std::span<const Destination> destinations);

// The policy file `existing` (which may be empty) with these destinations allowed too. Its comments and layout stay.
// Throws Error, which calls it `name`, if it is not a policy.
std::string with_allowed(std::string_view existing, const std::string& name, std::span<const Destination> destinations);

// For the answer "always": adds the destination to the user's own policy, whose path it returns. Throws Error.
std::filesystem::path save_approval(const UserFolders& folders, const Destination& destination);

}  // namespace postern::policy
