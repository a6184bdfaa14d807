#pragma once

#include <string>
#include <vector>

#include "base/paths/user_folders.hpp"
#include "base/paths/writable_places.hpp"
#include "policy/layers/presets.hpp"
#include "policy/site.hpp"

namespace postern::policy {

// The URLs that `source` finds, in the order of its patterns, each without a login or a trailing slash. Believes no
// file or program that `places` reach. Starts a program only if it or its settings have changed since its last answer.
// Throws Error.
std::vector<std::string> find_registries(const RegistrySource& source, const UserFolders& folders,
                                         const WritablePlaces& places);

// For loading presets that are put in force. `places` is called only by a preset that needs it.
PresetContext preset_context_at(const Site& site, const std::function<WritablePlaces()>& places);

}  // namespace postern::policy
