#pragma once

#include <string>
#include <vector>

#include "base/paths/path_resolver.hpp"
#include "launcher/plan/homes.hpp"

namespace postern::launcher {

struct GitPaths {
    std::string top;                    // of the working tree; empty outside a repository
    std::string folder;                 // what a commit writes to; empty if there is none that can be trusted
    std::string named_folder;           // what .git leads to, trusted or not
    std::vector<std::string> settings;  // what makes git run programs, whether it exists or not
    std::vector<std::string> configs;   // every configuration file that git may read
    std::vector<std::string> pointers;  // the files that lead from a working tree to its git folder and back
};

// Finds the repository that `workspace` is part of, with its submodules and linked worktrees.
GitPaths find_git_paths(const std::string& workspace, const Homes& homes, Resolver& resolve);

}  // namespace postern::launcher
