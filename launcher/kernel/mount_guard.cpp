#include "launcher/kernel/mount_guard.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/kernel_files.hpp"
#include "base/paths/regions.hpp"
#include "launcher/kernel/mount_calls.hpp"
#include "launcher/kernel/mounts.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {
namespace {

// Missing, no folder, or another user's. If that changes, the watch on the folder above sees it.
bool is_out_of_reach(int error) {
    return error == ENOENT || error == ENOTDIR || error == ELOOP || error == EACCES;
}

}  // namespace

int MountGuard::change_signal() {
    return SIGRTMAX;
}

void MountGuard::check_all() {
    watches_.clear();
    for (const auto& mount : list_.mounts) {
        using enum Mount::Kind;
        const bool is_cover = mount.kind == hidden || mount.kind == outline || mount.kind == read_only ||
                              mount.kind == memory || mount.kind == own_copy || mount.kind == scratch;
        if (is_cover && mount.base == Sight::real && parent_of(mount.path) != private_folder) check(mount);
    }
}

// Each watch reports once, so that a busy folder cannot flood the signal queue.
void MountGuard::check_folder(int descriptor) {
    const auto found =
        std::ranges::find_if(watches_, [&](const auto& entry) { return entry.second.folder.get() == descriptor; });
    if (found == watches_.end()) return;
    const auto mounts = std::move(found->second.mounts);
    watches_.erase(found);
    for (const auto* mount : mounts) check(*mount);
}

MountGuard::Watch* MountGuard::watch(const std::string& folder) {
    if (const auto found = watches_.find(folder); found != watches_.end()) return &found->second;
    Fd opened = open_without_links(folder, O_RDONLY | O_DIRECTORY);
    if (!opened && is_out_of_reach(errno)) return nullptr;
    if (!opened || ::fcntl(opened.get(), F_SETSIG, change_signal()) != 0 ||
        ::fcntl(opened.get(), F_NOTIFY, DN_CREATE | DN_DELETE) != 0)
        throw_errno("cannot watch " + folder + " for files that must stay covered (dnotify)");
    return &watches_.emplace(folder, Watch{std::move(opened)}).first->second;
}

// Watches first and looks second, so that no change falls between the two.
void MountGuard::check(const Mount& mount) {
    // Every folder above it, as any of them can be replaced.
    for (std::size_t end = 0; end != std::string::npos; end = mount.path.find('/', end + 1)) {
        auto* const watched = watch(mount.path.substr(0, std::max<std::size_t>(end, 1)));
        if (watched && std::ranges::find(watched->mounts, &mount) == watched->mounts.end())
            watched->mounts.push_back(&mount);
    }
    const Fd place = open_without_links(mount.path, O_PATH | O_NOFOLLOW);
    if (!place && !is_out_of_reach(errno)) throw_errno("cannot check that " + mount.path + " is still covered");
    if (!place || is_mount_point(place)) return;
    try {
        cover(mount, place);
    } catch (const KernelRefusal& refusal) {
        if (refusal.code != ENOENT) throw;  // otherwise it was replaced again, and the watch has seen that
    }
}

}  // namespace postern::launcher
