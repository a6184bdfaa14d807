#pragma once

#include <filesystem>
#include <vector>

#include "policy/repo_rule.hpp"

namespace postern::policy {

// The remotes of the repository that holds `workspace`, less those that a fenced command added or changed, which the
// fence has marked with remote.NAME.fencedUrl. Runs no program. Throws Error.
std::vector<RepoRule> workspace_remotes(const std::filesystem::path& workspace, const std::filesystem::path& home);

// Those of a step's own checkout, which the GitHub Action gives as the text of a config in $POSTERN_STEP_REMOTES.
std::vector<RepoRule> step_remotes();

}  // namespace postern::policy
