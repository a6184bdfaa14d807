#pragma once

#include <string>
#include <vector>

namespace postern::launcher {

// Starts a session with `terminal` as its controlling one, and puts it in place of every terminal among `inherited`.
void adopt_terminal(int terminal, const std::vector<int>& inherited);

// Makes the caller a process group of its own, in the foreground of `terminal`. SIGTTOU must be blocked.
void take_foreground(int terminal);

// Whether postern's process group is the one that its terminal listens to.
bool is_in_foreground();

// Whether `arguments` start an interactive sh. Inside, postern's process group has no number. bash and zsh then make
// one of their own; dash does not, and fails on its way out, so it is given one.
bool needs_own_group(const std::vector<std::string>& arguments);

// An interactive shell inside cannot name postern's process group, so it cannot hand the terminal back when it ends.
void reclaim_abandoned_terminal();

}  // namespace postern::launcher
