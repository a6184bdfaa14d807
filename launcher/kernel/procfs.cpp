#include "launcher/kernel/procfs.hpp"

#include <sys/mount.h>
#include <sys/stat.h>

#include <cstdint>
#include <cstdlib>

#include "base/kernel_files.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/random.hpp"
#include "launcher/kernel/mount_calls.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {

Fd mount_proc() {
    require(::mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) == 0, FenceStep::proc,
            "cannot mount /proc in the PID namespace");
    return open_place("/proc/sys");
}

void freeze_kernel_settings() {
    for (const auto& name : names_in_folder("/proc")) {
        const auto path = "/proc/" + name;
        struct stat status{};
        if (name.front() <= '9' || ::lstat(path.c_str(), &status) != 0 || S_ISLNK(status.st_mode)) continue;
        if (!S_ISDIR(status.st_mode) && (status.st_mode & S_IWUSR) == 0) continue;
        const Fd place = open_place(path);
        attach_tree(copy_tree(place, MOUNT_ATTR_RDONLY, path), place, path);
    }
}

void scatter_process_ids(int settings) {
    constexpr unsigned long reserved = 300;  // the kernel wraps round to this
    const auto most = std::strtoul(read_kernel_file("/proc/sys/kernel/pid_max").c_str(), nullptr, 10);
    if (most <= reserved) return;
    std::uint32_t random = 0;
    random_bytes(sizeof random).copy(reinterpret_cast<char*>(&random), sizeof random);
    write_kernel_file("kernel/ns_last_pid", std::to_string(reserved + random % (most - reserved)), settings);
}

}  // namespace postern::launcher
