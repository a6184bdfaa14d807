#pragma once

#include <string>
#include <vector>

#include "launcher/git/journal.hpp"
#include "launcher/plan/layout.hpp"

namespace postern::launcher {

// Whether the file or folder was made, and not merely changed, during the run.
bool was_made_in_run(const std::string& path, const Journal& journal);

// The commits that a new repository has cloned or fetched, by git's own records. None if a remote lies where a command
// can write, since those may be its own.
std::vector<Tip> fetched_tips(const std::string& top, const std::string& git_folder, const FileLayout& layout);

}  // namespace postern::launcher
