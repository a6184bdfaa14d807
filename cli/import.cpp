#include <unistd.h>

#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/paths/user_folders.hpp"
#include "base/say.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "policy/import/settings.hpp"
#include "policy/import/workflow.hpp"
#include "run/file_request.hpp"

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
    const auto text = read_file(name, limits::policy_bytes);
    const auto ending = lowered(std::filesystem::path(name).extension().native());
    auto draft = ending == ".yml" || ending == ".yaml" ? policy::import_workflow(text, name)
                                                       : policy::import_settings(text, settings_file(name));
    const auto policy = draft.finish(run::check_policy_file);
    write_all(STDOUT_FILENO, policy, "the output");
    for (const auto& note : draft.notes()) say(note);
    return 0;
}

}  // namespace

void add_import_command(CommandLine& line) {
    auto& command = line.add(
        "import", "Print the policy that matches the settings of sandbox-runtime, Claude Code or harden-runner");
    command.description =
        "Each setting that could not be carried over is named on stderr. Secrets are taken only from your own "
        "settings: "
        "a file in your home folder itself, ~/.claude, ~/.config or /etc.";
    auto& file = command.state<std::string>();
    command.positional("FILE", "The settings in JSON, or a GitHub workflow", file).required = true;
    command.example("postern import ~/.srt-settings.json > policy.yaml");
    command.example("postern import .claude/settings.json > .postern.yaml");
    command.example("postern import .github/workflows/ci.yml > ci-policy.yaml");
    command.action = [&file] { return import_file(file); };
}

}  // namespace postern::cli
