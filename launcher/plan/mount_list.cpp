#include "launcher/plan/mount_list.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <map>
#include <optional>

#include "base/error.hpp"
#include "base/paths/path_resolver.hpp"
#include "launcher/plan/layout.hpp"

namespace postern::launcher {
namespace {

using MountsByPath = std::map<std::string, Mount, std::less<>>;

// A mount is needed only where a path differs from its folder.
std::optional<Mount::Kind> mount_needed(const std::string& path, const FileLayout& layout) {
    const bool writable = layout.writable.at(path);
    const auto sight = layout.sight(path);
    const auto base = layout.sight_above(path);
    if (sight == Sight::shut) return base == Sight::shut ? std::nullopt : std::optional(Mount::Kind::hidden);
    if (sight == Sight::cache) return std::nullopt;  // add_caches() has those
    if (layout.devices.contains(path)) return Mount::Kind::device;
    if (base != Sight::real) return writable ? Mount::Kind::writable : Mount::Kind::shown;
    if (writable == layout.writable.above(path) || path == "/" || path == "/dev" || path == "/proc")
        return std::nullopt;
    return writable ? Mount::Kind::writable : Mount::Kind::read_only;
}

void add_mount(const std::string& path, Mount::Kind kind, const FileLayout& layout, MountsByPath& mounts) {
    Mount mount{path, kind, layout.sight_above(path)};
    if (mount.base != Sight::real) {
        struct stat status{};
        if (::lstat(path.c_str(), &status) != 0) return;
        mount.is_folder = S_ISDIR(status.st_mode);
    }
    mounts[path] = std::move(mount);
}

// Folders in memory are numbered from `index` on.
void add_caches(std::size_t index, const FileLayout& layout, MountsByPath& mounts) {
    for (const auto& path : layout.scratch)
        if (layout.sight(path) == Sight::real)
            mounts[path] = {path, Mount::Kind::scratch, layout.sight_above(path), index++, true};
    for (const auto& [path, source] : layout.view.caches)
        if (layout.sight(path) == Sight::cache)
            mounts[path] = {path,
                            source.empty() ? Mount::Kind::scratch : Mount::Kind::cache,
                            layout.sight_above(path),
                            index++,
                            true,
                            source};
}

void add_memory_file(const std::filesystem::path& named, bool is_writable, std::size_t index, const FileLayout& layout,
                     Resolver& resolve, MountsByPath& mounts) {
    auto path = join_path(layout.workspace, named.native());
    if (parent_of(path) != private_folder) {
        const auto found = resolve(path);
        // resolv.conf often leads into /run, to a file that is replaced often or is not there: cover the link.
        if (path != "/etc/resolv.conf") path = found.path;
        if (!found.is_file() && path == found.path && layout.sight(path) != Sight::cache)
            throw Error(fmt::format("cannot show the command a copy of {}: there is no such file", path));
        for (const auto& link : found.links)
            if (layout.view.at(link) != Sight::real && !layout.hidden.at(link))
                add_mount(link, Mount::Kind::shown, layout, mounts);
    }
    const auto folder = mounts.find(parent_of(path));
    const bool is_in_scratch = folder != mounts.end() && folder->second.kind == Mount::Kind::scratch;
    const auto writable = is_in_scratch ? Mount::Kind::in_scratch : Mount::Kind::own_copy;
    mounts[path] = {path, is_writable ? writable : Mount::Kind::memory, layout.sight_above(path), index};
}

// A mount point cannot be renamed, but the folders above it can, and that would move it aside.
std::vector<std::string> folders_to_pin(const MountsByPath& mounts, const FileLayout& layout, Resolver& resolve) {
    std::set<std::string, std::less<>> pinned;
    for (const auto& [path, mount] : mounts) {
        if (mount.kind == Mount::Kind::writable || mount.kind == Mount::Kind::device) continue;
        if (mount.kind == Mount::Kind::hidden && !resolve(path).exists()) continue;
        for (auto folder = parent_of(path); folder != "/"; folder = parent_of(folder))
            if (layout.writable.above(folder) && layout.sight(folder) == Sight::real && !mounts.contains(folder))
                pinned.emplace(folder);
    }
    return {pinned.begin(), pinned.end()};
}

}  // namespace

MountList list_mounts(const FileLayout& layout, const std::vector<const MemoryFile*>& files) {
    MountList list{layout.writable.at("/")};
    MountsByPath mounts;
    Resolver resolve;
    for (const auto* regions : {&layout.writable, &layout.hidden, &layout.view.closed})
        for (const auto& [path, value] : regions->marks())
            if (const auto kind = mount_needed(path, layout)) add_mount(path, *kind, layout, mounts);
    add_caches(files.size(), layout, mounts);
    for (const auto& link : layout.links)
        if (layout.writable.above(link) && layout.sight(link) == Sight::real) mounts.try_emplace(link, Mount{link});
    for (std::size_t index = 0; index < files.size(); ++index) {
        add_memory_file(files[index]->path, files[index]->is_writable, index, layout, resolve, mounts);
        for (const auto& path : files[index]->also_at) add_memory_file(path, false, index, layout, resolve, mounts);
    }

    list.pinned = folders_to_pin(mounts, layout, resolve);
    // A new protected file is held afterwards, not frozen while the command is writing it.
    for (auto& [path, mount] : mounts)
        if (mount.kind != Mount::Kind::read_only || !layout.held_if_new.contains(path))
            list.mounts.push_back(std::move(mount));
    add_outlines(layout, list);
    return list;
}

}  // namespace postern::launcher
