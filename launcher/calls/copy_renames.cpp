#include "launcher/calls/copy_renames.hpp"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "launcher/kernel/mount_calls.hpp"

namespace postern::launcher {
namespace {

// The inode of a regular file; nothing for any other.
std::optional<std::pair<dev_t, ino_t>> file_identity(const Fd& file) {
    struct stat status{};
    if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    return std::pair(status.st_dev, status.st_ino);
}

// This process has no Landlock, so it writes only to `copies`, and reads only what it can remove.
Answer rename_over_copy(const Call& call, bool has_folders, const std::vector<std::string>& copies) {
    const auto folder_at = [&](std::size_t index) { return has_folders ? call.int_argument(index) : AT_FDCWD; };
    const auto to = call.path_argument(has_folders ? 3 : 1).value_or("");
    const Fd place = call.open(folder_at(2), to, O_PATH | O_NOFOLLOW);
    if (!place || !is_mount_point(place)) return Answer::proceed();
    const auto target = file_identity(call.open(folder_at(2), to));
    const auto copy = std::ranges::find_if(
        copies, [&](const auto& path) { return target && file_identity(open_without_links(path, O_PATH)) == target; });
    if (copy == copies.end()) return Answer::proceed();

    const auto from = call.path_argument(has_folders ? 1 : 0).value_or("");
    const auto name = from.substr(from.rfind('/') + 1);
    const Fd folder = call.open(folder_at(0), from.substr(0, from.size() - name.size()) + '.');
    const Fd draft(::openat(folder.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    const Fd file = open_without_links(*copy, O_WRONLY | O_NONBLOCK);
    if (!file_identity(draft) || file_identity(file) != target || !call.is_waiting()) return Answer::proceed();
    const auto content = read_all(draft.get(), limits::settings_file, name);
    if (::unlinkat(folder.get(), name.c_str(), 0) != 0) return Answer::fail(errno);
    write_all(file.get(), content, *copy);
    checked(::ftruncate(file.get(), std::ssize(content)), *copy);
    return Answer::succeed();
}

}  // namespace

void take_renames_over_copies(CallService& calls, const MountList& list) {
    std::vector<std::string> copies;
    for (const auto& mount : list.mounts) {
        const bool is_in_mirror = mount.kind == Mount::Kind::writable && mount.base == Sight::cache && !mount.is_folder;
        if (is_in_mirror || mount.kind == Mount::Kind::own_copy || mount.kind == Mount::Kind::in_scratch)
            copies.push_back(mount.path);
    }
    if (copies.empty()) return;
    calls.decide({SYS_renameat2}, [copies](const Call& call) {
        return call.int_argument(4) == 0 ? rename_over_copy(call, true, copies) : Answer::proceed();
    });
#ifdef SYS_renameat
    calls.decide({SYS_renameat}, [copies](const Call& call) { return rename_over_copy(call, true, copies); });
#endif
#ifdef SYS_rename
    calls.decide({SYS_rename}, [copies](const Call& call) { return rename_over_copy(call, false, copies); });
#endif
}

}  // namespace postern::launcher
