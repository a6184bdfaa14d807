#pragma once

namespace postern::launcher {

// Wipes the arguments and the environment that this process was started with, and names it for `ps`.
void forget_start_strings(const char* new_name);

}  // namespace postern::launcher
