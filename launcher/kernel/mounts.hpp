#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/fd.hpp"
#include "launcher/kernel/devices.hpp"
#include "launcher/plan/mount_list.hpp"

namespace postern::launcher {

// Cuts this mount namespace off from later mounts outside, which would arrive writable.
void make_mounts_private();

// Gives this mount namespace the fence's files. What must stay shut belongs to `shut_group`, if there is one.
void mount_files(const MountList& list, const Devices& devices, std::optional<gid_t> shut_group);

// Mounts one that is hidden, read-only or in memory over `place`.
void cover(const Mount& mount, const Fd& place);

}  // namespace postern::launcher
