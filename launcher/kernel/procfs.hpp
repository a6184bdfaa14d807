#pragma once

#include "base/fd.hpp"

namespace postern::launcher {

// Mounts a /proc that shows only the fence's processes. Returns its /proc/sys, which stays writable through this.
Fd mount_proc();

// The kernel lets user 0 change its settings without any capability, so for root they are made read-only.
void freeze_kernel_settings();

}  // namespace postern::launcher
