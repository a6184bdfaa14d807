#pragma once

#include <cstdint>
#include <string>

#include "base/fd.hpp"

// These throw KernelRefusal. `name` is what the message calls the mount.
namespace postern::launcher {

// A path as it is, even a link, opened for the calls below. Empty if it is missing or out of reach.
Fd open_place(const std::string& path);

bool is_folder(const Fd& place);
bool is_mount_point(const Fd& place);

// A copy, not yet attached, of what is at `place` and mounted below it. `attributes` are MOUNT_ATTR_ flags to add.
Fd copy_tree(const Fd& place, std::uint64_t attributes, const std::string& name);

void attach_tree(const Fd& tree, const Fd& place, const std::string& name);

// Adds MOUNT_ATTR_ flags to the mount at `path`, and with AT_RECURSIVE to those below.
void tighten_mount(const std::string& path, std::uint64_t attributes, unsigned flags);

void make_mount_writable(const std::string& path);

}  // namespace postern::launcher
