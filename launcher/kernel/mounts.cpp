#include "launcher/kernel/mounts.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/paths/regions.hpp"
#include "launcher/kernel/mount_calls.hpp"
#include "launcher/kernel/outlines.hpp"
#include "launcher/kernel/staging.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {
namespace {

using Kind = Mount::Kind;

constexpr std::uint64_t no_devices = MOUNT_ATTR_NODEV | MOUNT_ATTR_NOSUID;

std::optional<std::uint64_t> attributes_from_outside(Kind kind) {
    if (kind == Kind::writable || kind == Kind::cache) return no_devices;
    if (kind == Kind::shown) return no_devices | MOUNT_ATTR_RDONLY;
    if (kind == Kind::device) return MOUNT_ATTR_RDONLY;
    return std::nullopt;
}

// A folder cannot be renamed while it is a mount point anywhere in the namespace. Making it one staging, and not
// in place, spares the command a boundary across which rename() and link() would fail.
void pin_folder(const std::string& path, std::size_t number) {
    const Fd place = open_place(path);
    if (!place || !is_folder(place)) return;
    const auto stand = staging_path(fmt::format("pin{}", number));
    make_mount_point(stand, true, 0);
    const Fd view = copy_tree(place, MOUNT_ATTR_RDONLY, path);
    attach_tree(view, open_place(stand), path);
    attach_tree(copy_tree(open_place(stub_path(true)), MOUNT_ATTR_RDONLY, path), view, path);
}

// Commands write in a cache, so this follows no link, and removes what is in the way if nothing is lost by that.
// A file's place is a link to nothing: an empty file would be left to a run that mounts none there, and Maven stops at
// one.
Fd place_in_folder(const Fd& folder, const std::string& name, bool as_folder) {
    const auto open = [&] { return Fd(::openat(folder.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)); };
    Fd place = open();
    if (place && is_folder(place) == as_folder) return place;
    if (place && ::unlinkat(folder.get(), name.c_str(), as_folder ? 0 : AT_REMOVEDIR) != 0) return {};
    const int made = as_folder ? ::mkdirat(folder.get(), name.c_str(), 0700)
                               : ::symlinkat((".own-" + name).c_str(), folder.get(), name.c_str());
    return made == 0 || errno == EEXIST ? open() : Fd();
}

Fd place_in_cache(const std::string& path, bool as_folder) {
    Fd place = open_without_links(path, O_PATH | O_NOFOLLOW);
    if (place && is_folder(place) == as_folder) return place;
    const std::string folder(parent_of(path));
    place = place_in_folder(place_in_cache(folder, true), path.substr(folder.size() + 1), as_folder);
    if (!place)
        throw_errno("cannot make " + path + " in this project's caches; empty them with `postern cache --clear`");
    return place;
}

void fill_with_content(const Mount& mount) {
    checked(::unlink(mount.path.c_str()), "cannot replace " + mount.path);
    const Fd file = open_without_links(mount.path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (!file) throw_errno("cannot write " + mount.path);
    write_all(file.get(), read_file(content_path(mount.content), limits::settings_file), mount.path);
}

void mount_one(const Mount& mount, const Fd& tree) {
    if (attributes_from_outside(mount.kind) && !tree) return;
    const bool in_own_dev =
        is_within(mount.path, "/dev") && (tree || mount.kind == Kind::memory || mount.kind == Kind::scratch);
    if (in_own_dev && !open_place(mount.path))
        make_mount_point(mount.path, tree ? is_folder(tree) : mount.kind == Kind::scratch, 0);
    const Fd place = mount.base == Sight::cache ? place_in_cache(mount.path, mount.is_folder) : open_place(mount.path);
    if (place && mount.kind == Kind::in_scratch)
        fill_with_content(mount);
    else if (place && tree)
        attach_tree(tree, place, mount.path);
    else if (place)
        cover(mount, place);
}

}  // namespace

void make_mounts_private() {
    require(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0, FenceStep::mounts,
            "cannot take over the mount namespace (mount)");
}

void mount_files(const MountList& list, const Devices& devices, const std::optional<Guest>& guest,
                 const std::function<void()>& allow_stubs) {
    // Copied before the rest is tightened, so that each keeps just the rights that it has outside.
    std::vector<Fd> from_outside;
    for (const auto& mount : list.mounts) {
        const auto attributes = attributes_from_outside(mount.kind);
        const Fd place = attributes ? open_place(mount.kind == Kind::cache ? mount.source : mount.path) : Fd();
        from_outside.push_back(place ? copy_tree(place, *attributes, mount.path) : Fd());
    }
    tighten_mount("/", no_devices | (list.root_writable ? 0 : MOUNT_ATTR_RDONLY), AT_RECURSIVE);
    for (const auto& own : {std::string("/proc"), staging_path("")}) make_mount_writable(own);
    allow_stubs();

    const CreatingStubs creating(guest);
    devices.mount();
    make_mount_point(std::string(private_folder), true, 0755);
    const auto outlines = mount_outlines();
    for (std::size_t index = 0; index < list.mounts.size(); ++index) {
        const auto& mount = list.mounts[index];
        if (mount.kind == Kind::outline)
            from_outside[index] =
                copy_tree(open_place(outlines + std::to_string(index)), MOUNT_ATTR_RDONLY, mount.path);
        mount_one(mount, from_outside[index]);
    }
    for (std::size_t index = 0; index < list.pinned.size(); ++index) pin_folder(list.pinned[index], index);
    devices.refuse_others();
    tighten_mount("/dev", MOUNT_ATTR_RDONLY, 0);
}

void cover(const Mount& mount, const Fd& place) {
    Fd source;
    const bool is_scratch = mount.kind == Kind::scratch;
    if (is_scratch) make_mount_point(content_path(mount.content), true, 0700);
    const bool is_writable = is_scratch || mount.kind == Kind::own_copy;
    if (is_writable || mount.kind == Kind::memory) source = open_place(content_path(mount.content));
    if (mount.kind == Kind::hidden || mount.kind == Kind::outline) source = open_place(stub_path(is_folder(place)));
    const Fd& shown = mount.kind == Kind::read_only ? place : source;
    attach_tree(copy_tree(shown, is_writable ? no_devices : MOUNT_ATTR_RDONLY, mount.path), place, mount.path);
}

}  // namespace postern::launcher
