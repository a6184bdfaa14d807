#pragma once

#include <set>
#include <string>
#include <vector>

#include "launcher/plan/git_paths.hpp"

namespace postern::launcher {

// What was protected, and how, for those who act on it during the run and at its end.
struct ProtectedPaths {
    GitPaths git;
    std::string state_folder;             // for postern's notes on repositories
    std::string cache_folder;             // which holds the commands' private caches
    std::set<std::string> lifted;         // by --write
    bool allows_hooks = false;            // --write names a folder of hooks, which lifts them all
    std::vector<std::string> names;       // protected in each working tree
    std::vector<std::string> tree_lists;  // in each working tree, folders whose entries are working trees
    std::set<std::string> read_only;      // these existed at the start
    std::set<std::string> own_files;      // those of them that are postern's, and never change
    std::set<std::string> removable;      // other worktrees and submodules' pointers, which git may remove
    std::set<std::string> generated;      // folders of hooks that each install rewrites: the command has a copy

    // Those of `read_only` that git may have reason to change, other than its config files.
    std::vector<std::string> movable() const;
};

// Whether `path` is one of `folders` or lies below one.
bool is_within_any(std::string_view path, const std::set<std::string>& folders);

}  // namespace postern::launcher
