#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "base/fd.hpp"
#include "launcher/kernel/devices.hpp"
#include "launcher/kernel/namespaces.hpp"
#include "launcher/plan/mount_list.hpp"

namespace postern::launcher {

// Cuts this mount namespace off from later mounts outside, which would arrive writable.
void make_mounts_private();

// Gives this mount namespace the fence's files.
// It calls `allow_stubs` once the staging folder will stay writable.
void mount_files(const MountList& list, const Devices& devices, const std::optional<Guest>& guest,
                 const std::function<void()>& allow_stubs);

// Mounts one that is hidden, read-only or in memory over `place`.
void cover(const Mount& mount, const Fd& place);

}  // namespace postern::launcher
