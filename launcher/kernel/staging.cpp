#include "launcher/kernel/staging.hpp"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/paths/regions.hpp"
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

void store_content(const Fd& folder, std::size_t index, std::string_view content, bool is_executable) {
    // Private, as some programs insist for a login file.
    const mode_t mode = is_executable ? 0700 : 0600;
    const Fd file(checked(::openat(folder.get(), content_path(index).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, mode),
                          "cannot make a file in the fence's memory"));
    write_all(file.get(), content, "a file in the fence's memory");
}

void store_folder(const Fd& folder, std::size_t index, const std::string& real) {
    constexpr std::string_view problem = "cannot make a folder in the fence's memory";
    checked(::mkdirat(folder.get(), content_path(index).c_str(), 0700), problem);
    for (const auto& name : names_in_folder(real)) {
        const Fd file = open_without_links(join_path(real, name), O_RDONLY | O_NONBLOCK | O_NOCTTY);
        struct stat status{};
        if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
        const Fd copy(checked(::openat(folder.get(), join_path(content_path(index), name).c_str(),
                                       O_WRONLY | O_CREAT | O_CLOEXEC, status.st_mode & S_IRWXU),
                              problem));
        write_all(copy.get(), read_all(file.get(), limits::settings_file, name), problem);
    }
}

}  // namespace postern::launcher
