#pragma once

#include <map>
#include <string>
#include <vector>

#include "launcher/file_plan.hpp"
#include "policy/policy.hpp"
#include "policy/site.hpp"
#include "secrets/settings/filter.hpp"
#include "secrets/settings/tools_files.hpp"

namespace postern::secrets {

// What the opening line must say of settings, besides the plan's own summary.
struct SettingsNotes {
    std::vector<std::string> hidden;              // each with its reason
    std::map<std::string, std::string> readable;  // a secret's name, and a file in which the command finds its value
    std::string unsearched;                       // what the searches have left out
    std::vector<std::string> npm_settings;        // the .npmrc files of the workspace
};

SettingsFilter filter_for(const policy::Policy& policy, const masking::Vault& vault);

// Covers each settings file that the command can read with a copy that has no credentials: those of the plan, what
// start-up files source, the user's scripts on PATH, what is in tools' folders, and the workspace's own. Hides those
// that it cannot read. Throws Error only if the policy asks to write one that needs a copy.
SettingsNotes filter_settings(const policy::Site& site, const policy::Policy& policy, const SettingsFilter& filter,
                              const LoginFolders& logins, launcher::FilePlan& plan);

}  // namespace postern::secrets
