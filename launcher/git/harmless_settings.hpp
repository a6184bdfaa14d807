#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "base/git_config.hpp"

namespace postern::launcher {

// postern's own note in a config file: a fenced command gave this URL to this remote.
inline constexpr std::string_view fenced_url_setting = "remote.fencedurl";

// git sends an http.extraHeader that names no URL to every remote, so a new host would get the user's credential.
struct HeaderReach {
    bool is_unscoped = false;
    std::set<std::string> hosts;  // those that the user's settings name already

    void note(const GitSetting& setting);
    bool is_widened_by(const GitSetting& setting) const;
};

// Which settings a command may write to one config file.
struct SettingRules {
    bool allows_hooks = false;
    std::function<bool(const std::string&)> allows_tree;  // as the value of core.worktree
    HeaderReach header;

    bool allow(const GitSetting& setting) const;
};

// Whether the key is on the list, whatever its value.
bool is_listed_setting(const GitSetting& setting);

// The path, if the setting makes git push to or fetch from one, where it would run that repository's hooks.
std::optional<std::string> local_remote(const GitSetting& setting);

}  // namespace postern::launcher
