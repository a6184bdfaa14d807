#pragma once

#include <string>
#include <vector>

namespace postern::launcher {

// The tops of the user's repositories, at most `depth` folders below the workspace and the nearest first. One that a
// fenced command made is left out, so that a later one can remove it.
std::vector<std::string> users_clones(const std::string& workspace, int depth, const std::string& state_folder);

void note_commands_clone(const std::string& top, const std::string& state_folder);

}  // namespace postern::launcher
