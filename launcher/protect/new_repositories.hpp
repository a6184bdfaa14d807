#pragma once

#include <set>
#include <string>

#include "launcher/protect/new_files.hpp"

namespace postern::launcher {

// Folders that may be a working tree or a git folder.
using NotedPlaces = std::set<std::pair<std::string, Suspects>>;

// At the end of a run, takes what would run a program out of the git folders that no mount protected: those that the
// workspace's repository leads to, those in `noted`, and those that a bounded search finds.
// Returns the paths that it has dealt with.
std::set<std::string> check_repositories(Repository& repository, const NotedPlaces& noted, NewFiles& files);

}  // namespace postern::launcher
