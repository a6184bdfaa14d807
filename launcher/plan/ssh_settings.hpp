#pragma once

#include "launcher/plan/layout.hpp"

namespace postern::launcher {

// ssh refuses to start if a file that its system settings include belongs to neither root nor the user, and in an
// ordinary user's namespace root's files show as nobody's. This adds copies, which belong to the user.
void copy_ssh_settings(FileLayout& layout);

}  // namespace postern::launcher
