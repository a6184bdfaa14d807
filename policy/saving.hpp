#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/paths/user_folders.hpp"
#include "policy/host.hpp"

namespace postern::policy {

struct Additions {
    std::vector<std::string> presets;
    std::vector<Destination> destinations;
    std::vector<std::string> show;  // paths that can_be_saved()
    std::vector<std::string> write;
    std::vector<std::string> entry;  // the keys that lead to it, as {"commands", "npm"}; none for the top level
};

// Whether a policy file would read this path back as it is, with no wildcard, variable or escape.
bool can_be_saved(std::string_view path);

// The policy file `existing` (which may be empty) with these too, sorted. Its comments and layout stay.
// Throws Error, which calls it `name`, if it is not a policy.
std::string with_additions(std::string_view existing, const std::string& name, const Additions& additions);

// For the answer "always": adds the destination to the user's own policy, whose path it returns. Throws Error.
std::filesystem::path save_approval(const UserFolders& folders, const Destination& destination);

}  // namespace postern::policy
