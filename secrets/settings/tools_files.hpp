#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "launcher/file_plan.hpp"
#include "policy/policy.hpp"
#include "secrets/formats/format.hpp"
#include "secrets/settings/screening.hpp"

// What people keep in a tool's own folder, such as ~/.claude: more settings, backups, .env files, hooks and skills.
namespace postern::secrets {

// The names of the logins in each folder.
using LoginFolders = std::map<std::string, std::set<std::string>>;

// All paths are resolved.
struct ToolsFiles {
    std::set<std::string> paths;   // readable
    std::set<std::string> closed;  // settings beside a login, of which the tool needs a copy
    std::string gap;               // for the opening line: what the search has left out
};

// Searches the folders that presets and logins open and the user's own text, and opens what a dotfile manager has
// linked into them. Leaves out the files that --show names.
ToolsFiles find_tools_files(const policy::Policy& policy, const LoginFolders& logins, launcher::FilePlan& plan);

bool is_settings_name(std::string_view path);

// By its ending or its first bytes.
bool is_program_file(const std::string& path);

// Whether the file holds nothing but a key, as api-key.txt may.
bool is_bare_key(std::string_view path, std::string_view text);

// Throws Error for a .env file or a tool's main settings that do not parse.
Format format_of_tools_file(std::string_view path, std::string_view text);

Content content_of_tools_file(const std::string& path, std::optional<std::string_view> text);

}  // namespace postern::secrets
