#pragma once

#include "launcher/file_plan.hpp"
#include "policy/policy.hpp"
#include "secrets/settings/filter.hpp"

// What presets put into their tools' folders. Both throw Error.
namespace postern::run {

// The links, first files and folders that are missing. Call it before the plan is made, which may cover them.
void make_tool_files(const policy::FilePolicy& files, const WritablePlaces& places);

// The copies of the user's settings. A file that the command may not read as it is gets a link instead.
void copy_tool_settings(const policy::Policy& policy, const secrets::SettingsFilter& filter,
                        const launcher::FilePlan& plan);

// Adds presets' `private_copies` to the masked `files`, or changes those that are among them. Also mends a link to
// one of them that its tool has replaced in an earlier run.
void add_private_copies(const policy::Policy& policy, const secrets::SettingsFilter& filter,
                        const launcher::FilePlan& plan, std::vector<launcher::MemoryFile>& files);

}  // namespace postern::run
