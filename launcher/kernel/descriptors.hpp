#pragma once

#include <vector>

#include "base/fd.hpp"

namespace postern::launcher {

// Closes postern's own descriptors but for `kept`, and the inherited ones that lead out of the fence: sockets and
// folders. Returns what the command will inherit. Throws Error if 0, 1 or 2 leads out.
std::vector<int> close_leaking_descriptors(const std::vector<int>& kept);

// The command is to inherit `others` instead, under `numbers`. Throws Error if one leads out.
void replace_inherited(std::vector<int>& inherited, std::vector<Fd> others, const std::vector<int>& numbers);

// For one that a secret was read from. Closes it; if that is stdin, the command reads /dev/null.
void withhold_descriptor(int descriptor, std::vector<int>& inherited);

}  // namespace postern::launcher
