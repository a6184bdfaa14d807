#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/paths/git_pointer.hpp"
#include "launcher/git/harmless_settings.hpp"
#include "launcher/plan/homes.hpp"

namespace postern::launcher {

struct WorkingTree {
    std::string top;
    std::string git_folder;  // its own, which has its index
    bool is_nested = false;  // of another repository, such as a submodule
};

struct GitPaths {
    std::string top;                        // of the working tree; empty outside a repository
    std::string folder;                     // what a commit writes to; empty if there is none that can be trusted
    std::string named_folder;               // what .git leads to, trusted or not
    std::vector<WorkingTree> trees;         // this one, its linked worktrees, and the repositories nested in it
    std::vector<std::string> hooks;         // folders of them, whether they exist or not
    std::vector<std::string> settings;      // what else makes git run programs, likewise
    std::vector<std::string> configs;       // every configuration file that git may read
    std::vector<std::string> own_configs;   // those that are a repository's, or that one includes
    std::vector<std::string> pointers;      // the files that lead from a working tree to its git folder and back
    std::set<std::string> git_folders;      // the submodules' and worktrees' too
    std::set<std::string> hook_paths;       // each core.hooksPath that applies to the repository, as written
    std::set<std::string> user_hook_paths;  // those that apply to every repository
    std::set<std::string> local_remotes;
    HeaderReach header;
};

// Finds the repository that `workspace` is part of, with its linked worktrees, its submodules, whatever other
// repositories its index points to, and the user's clones near the workspace's top.
GitPaths find_git_paths(const std::string& workspace, const std::string& cache_folder, const Homes& homes,
                        Resolver& resolve);

// The configuration files of the repository at `top`, which may be bare, with those of its submodules and what they
// include. Throws Error.
std::vector<std::string> configs_of_repository(const std::string& top, const std::string& cache_folder,
                                               const Homes& homes, Resolver& resolve);

bool is_git_folder(const std::string& folder, Resolver& resolve);

// The git folder that a linked worktree's shares with the others. Any other is its own.
std::string common_folder(const std::string& folder, Resolver& resolve);

// The folders from which a core.hooksPath makes git run programs.
std::vector<std::string> hook_folders(const std::string& top, const std::string& hook_path);

}  // namespace postern::launcher
