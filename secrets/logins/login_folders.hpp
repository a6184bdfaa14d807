#pragma once

#include <vector>

#include "launcher/folder_mirror.hpp"
#include "policy/policy.hpp"
#include "secrets/settings/filter.hpp"

namespace postern::secrets {

// Mirrors each folder of a tool's own that holds a login. Call last, once `files` has all else.
std::vector<launcher::FolderMirror> mirror_login_folders(const policy::Policy& policy, const SettingsFilter& filter,
                                                         launcher::FilePlan& plan,
                                                         std::vector<launcher::MemoryFile>& files);

}  // namespace postern::secrets
