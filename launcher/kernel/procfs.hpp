#pragma once

#include "base/fd.hpp"

namespace postern::launcher {

// Mounts a /proc that shows only the fence's processes. Returns its /proc/sys, which stays writable through this.
Fd mount_proc();

// The kernel lets user 0 change its settings without any capability, so for root they are made read-only.
void freeze_kernel_settings();

// Tools name their files in the shared /tmp by process id, so each fence counts on from a number of its own.
// `settings` is what mount_proc() returned. Does nothing on a kernel built without checkpoint and restore.
void scatter_process_ids(int settings);

}  // namespace postern::launcher
