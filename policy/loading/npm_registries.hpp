#pragma once

#include <string>
#include <vector>

#include "base/paths/user_folders.hpp"
#include "base/paths/writable_places.hpp"

namespace postern::policy {

// The URLs of the registries in the user's own npm settings, the default one first, each without a login or a
// trailing slash. Starts npm only if it or its settings have changed since the last answer. Throws Error.
std::vector<std::string> npm_registries(const UserFolders& folders, const WritablePlaces& places);

}  // namespace postern::policy
