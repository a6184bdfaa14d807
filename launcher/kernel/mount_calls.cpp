#include "launcher/kernel/mount_calls.hpp"

#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "base/kernel_files.hpp"
#include "launcher/refusal.hpp"

// glibc has wrappers for the newer calls only from 2.36, and the portable build must run on older ones.
namespace postern::launcher {
namespace {

struct statx status_of_place(const Fd& place) {
    struct statx status{};
    require(::statx(place.get(), "", AT_EMPTY_PATH, STATX_TYPE, &status) == 0, FenceStep::mounts, "statx");
    return status;
}

void change_mount(const std::string& path, mount_attr change, unsigned flags) {
    require(::syscall(SYS_mount_setattr, AT_FDCWD, path.c_str(), flags, &change, sizeof change) == 0, FenceStep::mounts,
            "cannot change the mount at " + path + " (mount_setattr)");
}

}  // namespace

Fd open_place(const std::string& path) {
    Fd place = open_without_links(path, O_PATH | O_NOFOLLOW);
    if (!place && errno != ENOENT && errno != ENOTDIR && errno != EACCES)
        require(false, FenceStep::mounts, "cannot open " + path);
    return place;
}

bool is_folder(const Fd& place) {
    return S_ISDIR(status_of_place(place).stx_mode);
}

bool is_mount_point(const Fd& place) {
    return (status_of_place(place).stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

Fd copy_tree(const Fd& place, std::uint64_t attributes, const std::string& name) {
    Fd tree(static_cast<int>(
        ::syscall(SYS_open_tree, place.get(), "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE)));
    mount_attr change{.attr_set = attributes};
    require(tree && (attributes == 0 || ::syscall(SYS_mount_setattr, tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE,
                                                  &change, sizeof change) == 0),
            FenceStep::mounts, "cannot copy the mount for " + name + " (open_tree)");
    return tree;
}

void attach_tree(const Fd& tree, const Fd& place, const std::string& name) {
    require(::syscall(SYS_move_mount, tree.get(), "", place.get(), "",
                      MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0,
            FenceStep::mounts, "cannot mount " + name + " (move_mount)");
}

void tighten_mount(const std::string& path, std::uint64_t attributes, unsigned flags) {
    change_mount(path, {.attr_set = attributes}, flags);
}

void make_mount_writable(const std::string& path) {
    change_mount(path, {.attr_clr = MOUNT_ATTR_RDONLY}, 0);
}

}  // namespace postern::launcher
