#include "launcher/kernel/devices.hpp"

#include <sys/mount.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <climits>

#include "base/paths/regions.hpp"
#include "base/process/inner_programs.hpp"
#include "launcher/kernel/mount_calls.hpp"
#include "launcher/plan/default_paths.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {
namespace {

// A read-only mount leaves a device usable, and keeps root from changing the real one's permissions.
constexpr auto device_attributes = MOUNT_ATTR_RDONLY;

constexpr std::array<std::pair<const char*, const char*>, 5> device_links{{{"/dev/fd", "/proc/self/fd"},
                                                                           {"/dev/stdin", "/proc/self/fd/0"},
                                                                           {"/dev/stdout", "/proc/self/fd/1"},
                                                                           {"/dev/stderr", "/proc/self/fd/2"},
                                                                           {"/dev/ptmx", "pts/ptmx"}}};

}  // namespace

Devices::Devices(const std::string& program) : has_program_(!program.empty()) {
    if (has_program_) {
        const Fd place = open_place(program);
        require(static_cast<bool>(place), FenceStep::other, "cannot find postern's own program at " + program);
        trees_.emplace_back(inner_program::postern, copy_tree(place, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID, program));
    }
    for (const auto name : default_paths::devices) {
        std::string path(name);
        if (const Fd place = open_place(path)) trees_.emplace_back(path, copy_tree(place, device_attributes, path));
    }
    for (const auto name : default_paths::refused_devices)
        if (open_place(std::string(name))) refused_.emplace_back(name);
    keep_terminal();
}

void Devices::keep_terminal() {
    std::array<char, PATH_MAX> name{};
    for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
        if (::ttyname_r(descriptor, name.data(), name.size()) != 0) continue;
        if (const Fd place = open_place(name.data())) {
            trees_.emplace_back("/dev/console", copy_tree(place, device_attributes, name.data()));
            return;
        }
    }
}

void Devices::mount() const {
    require(::mount("postern", "/dev", "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") == 0, FenceStep::mounts,
            "cannot mount /dev");
    for (const auto& [path, tree] : trees_) {
        make_mount_point(path, false, 0);
        attach_tree(tree, open_place(path), path);
    }
    for (const auto& [path, target] : device_links) require(::symlink(target, path) == 0, FenceStep::mounts, path);
    if (has_program_) make_mount_point(inner_program::shells, true, 0755);
    for (const auto* name : inner_program::links)
        require(!has_program_ || ::symlink(inner_program::postern, name) == 0, FenceStep::mounts, name);
    for (const auto* folder : {"/dev/pts", "/dev/shm"}) make_mount_point(folder, true, 0755);
    require(::mount("devpts", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "ptmxmode=666,mode=620") == 0,
            FenceStep::mounts, "cannot mount /dev/pts");
}

void Devices::refuse_others() const {
    for (const auto& path : refused_) make_mount_point(path, false, 0);
}

void make_mount_point(const std::string& path, bool folder, unsigned permissions, unsigned parent_permissions) {
    const auto made = [&] {
        const int result =
            folder ? ::mkdir(path.c_str(), permissions) : ::mknod(path.c_str(), S_IFREG | permissions, 0);
        return result == 0 || errno == EEXIST;
    };
    if (made()) return;
    if (errno == ENOENT) make_mount_point(std::string(parent_of(path)), true, parent_permissions, parent_permissions);
    require(made(), FenceStep::mounts, "cannot make " + path);
}

}  // namespace postern::launcher
