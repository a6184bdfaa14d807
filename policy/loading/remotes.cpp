#include "policy/loading/remotes.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "base/git_config.hpp"
#include "base/paths/git_pointer.hpp"

namespace postern::policy {
namespace {

std::vector<GitSetting> settings_in(const std::filesystem::path& git_folder) {
    return parse_git_config(read_settings_file(git_folder / "config").value_or(""));
}

// A command can write a .git file that names any git folder, but cannot make that folder name it back.
std::optional<std::filesystem::path> follow_git_file(const std::filesystem::path& top) {
    Resolver resolve;
    const std::filesystem::path folder = pointer_in(top / ".git", "gitdir:", resolve);
    if (folder.empty()) return {};
    if (folder.parent_path().filename() == "worktrees" && pointer_in(folder / "gitdir", "", resolve) == top / ".git") {
        return folder.parent_path().parent_path();
    }
    const auto names_top = [&](const GitSetting& setting) {
        return setting.name == "core.worktree" && resolve((folder / setting.value).native()).path == top;
    };
    return std::ranges::any_of(settings_in(folder), names_top) ? std::optional(folder) : std::nullopt;
}

// Neither a repository of dotfiles nor one that somebody left in /tmp makes a project of all below it.
std::optional<std::filesystem::path> common_git_folder(const std::filesystem::path& workspace,
                                                       const std::filesystem::path& home) {
    for (auto top = workspace; top.has_relative_path(); top = top.parent_path()) {
        struct stat status{};
        if (::stat(top.c_str(), &status) != 0 || (status.st_mode & S_ISVTX) != 0) break;
        if (top == home && top != workspace) break;
        if (::lstat((top / ".git").c_str(), &status) != 0) continue;
        if (S_ISDIR(status.st_mode)) return top / ".git";
        return S_ISREG(status.st_mode) ? follow_git_file(top) : std::nullopt;
    }
    return {};
}

void add_remotes(const std::vector<GitSetting>& settings, std::vector<RepoRule>& remotes) {
    for (const auto& setting : settings) {
        if (setting.name != "remote.url" && setting.name != "remote.pushurl") continue;
        const auto marks_it = [&](const GitSetting& mark) {
            return mark.name == "remote.fencedurl" && mark.subsection == setting.subsection &&
                   mark.value == setting.value;
        };
        if (std::ranges::any_of(settings, marks_it)) continue;
        const auto kind = setting.subsection == "upstream" ? RepoRule::Kind::upstream : RepoRule::Kind::remote;
        auto rule = RepoRule::of_remote(setting.value, kind, {Source::Kind::file, "remote " + setting.subsection});
        if (rule) remotes.push_back(std::move(*rule));
    }
}

}  // namespace

std::vector<RepoRule> workspace_remotes(const std::filesystem::path& workspace, const std::filesystem::path& home) {
    std::vector<RepoRule> remotes;
    if (const auto folder = common_git_folder(workspace, home)) add_remotes(settings_in(*folder), remotes);
    return remotes;
}

std::vector<RepoRule> step_remotes() {
    std::vector<RepoRule> remotes;
    if (const char* more = std::getenv("POSTERN_STEP_REMOTES")) add_remotes(parse_git_config(more), remotes);
    return remotes;
}

}  // namespace postern::policy
