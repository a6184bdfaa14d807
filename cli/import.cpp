#include <unistd.h>

#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/paths/user_folders.hpp"
#include "base/say.hpp"
#include "cli/commands.hpp"
#include "policy/import/settings.hpp"
#include "policy/layers/policy_file.hpp"

namespace postern::cli {
namespace {

// Only a file in one of the places where the two tools keep the user's or the administrator's settings is believed
// to be theirs.
policy::SettingsFile settings_file(const std::string& name) {
    const auto home = policy::with_links_resolved(UserFolders::from_environment().home);
    const auto folder = policy::with_links_resolved(std::filesystem::absolute(name).parent_path());
    const auto in_home = [&](const char* below_home) { return policy::with_links_resolved(home / below_home); };
    const bool is_claude_users = folder == in_home(".claude");
    const bool is_own = is_claude_users || folder == home || is_within(folder, in_home(".config")) ||
                        is_within(folder.native(), "/etc");
    return {name, !is_own, is_claude_users};
}

int import_file(const std::string& name) {
    const auto json = read_file(name, limits::policy_bytes);
    auto draft = policy::import_settings(json, settings_file(name));
    const auto policy = draft.finish();
    policy::parse_policy(policy, "the imported policy", policy::PathBase::nowhere());
    write_all(STDOUT_FILENO, policy, "the output");
    for (const auto& note : draft.notes()) say(note);
    return 0;
}

}  // namespace

void add_import_command(CommandLine& line) {
    auto& command = line.add("import", "Print the policy that matches a sandbox-runtime or Claude Code settings file");
    command.description =
        "Each setting that could not be carried over is named on stderr. Secrets are taken only from your own "
        "settings: "
        "a file in your home folder itself, ~/.claude, ~/.config or /etc.";
    auto& file = command.state<std::string>();
    command.positional("FILE", "The settings, in JSON", file).required = true;
    command.example("postern import ~/.srt-settings.json > policy.yaml");
    command.example("postern import .claude/settings.json > .postern.yaml");
    command.action = [&file] { return import_file(file); };
}

}  // namespace postern::cli
