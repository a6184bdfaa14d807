#pragma once

#include <vector>

#include "launcher/folder_mirror.hpp"
#include "policy/policy.hpp"
#include "secrets/settings/tools_files.hpp"

namespace postern::secrets {

// The folders of a tool's own that hold a login.
LoginFolders logins_by_folder(const policy::Policy& policy, const launcher::FilePlan& plan);

// Mirrors each of those. Call last, once `files` has all else.
std::vector<launcher::FolderMirror> mirror_login_folders(const policy::Policy& policy, launcher::FilePlan& plan,
                                                         std::vector<launcher::MemoryFile>& files);

}  // namespace postern::secrets
