#include "launcher/kernel/staging.hpp"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/files.hpp"
#include "launcher/kernel/mount_calls.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {

Fd enter_staging() {
    require(::mount("postern", "/proc", "tmpfs", MS_NOSUID | MS_NODEV, "mode=700") == 0 && ::chdir("/proc") == 0,
            FenceStep::mounts, "cannot mount a tmpfs");
    return open_place(".");
}

std::string staging_path(std::string_view name) {
    return std::string("./").append(name);
}

std::string content_path(std::size_t index) {
    return staging_path(std::to_string(index));
}

void store_content(const Fd& folder, std::size_t index, std::string_view content) {
    // Private, as some programs insist for a login file.
    const Fd file(checked(::openat(folder.get(), content_path(index).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600),
                          "cannot make a file in the fence's memory"));
    write_all(file.get(), content, "a file in the fence's memory");
}

}  // namespace postern::launcher
