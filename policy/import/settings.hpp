#pragma once

#include <string>
#include <string_view>

#include "policy/import/draft.hpp"

namespace postern::policy {

struct SettingsFile {
    std::string name;
    bool is_a_projects = true;     // whoever wrote the project wrote it, so it cannot say where secrets go
    bool is_claude_users = false;  // it lies in ~/.claude, where its relative paths start
};

// Reads the settings of sandbox-runtime or Claude Code. Throws Error if `json` is neither.
ImportDraft import_settings(std::string_view json, const SettingsFile& file);

}  // namespace postern::policy
