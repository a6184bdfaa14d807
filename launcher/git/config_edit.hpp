#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/git/harmless_settings.hpp"

// postern never saves the bytes that a command wrote to a protected config file. It takes the settings that changed,
// and writes those itself. So comments and tokens stay, and git cannot read the file otherwise than postern did.
// All of this throws Error for text that git would refuse.
namespace postern::launcher {

class ConfigChange {
public:
    // `before` is the file as the command saw it, which may be a copy without credentials.
    ConfigChange(std::string before, std::string_view after, const SettingRules& rules);

    // The keys that may not be changed so, as they are spelt.
    const std::vector<std::string>& refused() const { return refused_; }

    // Makes the change in `text`, which is `before` or the real file, and marks the remotes that it adds.
    std::string applied_to(const std::string& text) const;

private:
    std::string before_;
    std::map<std::string, std::vector<GitSetting>> changed_;  // by key; all of its settings, none if it was removed
    std::vector<std::string> refused_;
};

// Gives each URL of a remote that was not the user's own in `before` a remote.NAME.fencedUrl.
std::string with_fenced_remotes(std::string_view before, std::string text);

// A file of just these settings.
std::string write_git_config(const std::vector<GitSetting>& settings);

}  // namespace postern::launcher
