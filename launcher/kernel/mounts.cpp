#include "launcher/kernel/mounts.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/kernel_files.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/paths/regions.hpp"
#include "launcher/kernel/mount_calls.hpp"
#include "launcher/kernel/staging.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {
namespace {

using Kind = Mount::Kind;

constexpr std::uint64_t no_devices = MOUNT_ATTR_NODEV | MOUNT_ATTR_NOSUID;
constexpr unsigned search_only = 0111;

std::optional<std::uint64_t> attributes_from_outside(Kind kind) {
    if (kind == Kind::writable) return no_devices;
    if (kind == Kind::shown) return no_devices | MOUNT_ATTR_RDONLY;
    if (kind == Kind::device) return MOUNT_ATTR_RDONLY;
    return std::nullopt;
}

// A file has a size, so that `test -s` does not take it for empty.
void make_stub(const std::string& path, bool folder) {
    make_mount_point(path, folder, 0);
    if (!folder) require(::truncate(path.c_str(), 1) == 0, FenceStep::mounts, "cannot make a stub");
}

// setfsgid() reports no failure, but a second call tells what the first has left.
void create_files_as(gid_t group) {
    ::setfsgid(group);
    require(static_cast<gid_t>(::setfsgid(group)) == group, FenceStep::mounts, "cannot change group (setfsgid)");
}

void make_stubs() {
    make_stub(staging_path("file"), false);
    make_stub(staging_path("folder"), true);
    make_mount_point(std::string(private_folder), true, 0755);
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
    attach_tree(copy_tree(open_place(staging_path("folder")), MOUNT_ATTR_RDONLY, path), view, path);
}

// A hidden folder with holes is covered by a copy of its outline, in which every other name refuses to be opened.
class Outline {
public:
    Outline(const Mount& hidden, std::size_t number)
        : real_(hidden.path), root_(staging_path(fmt::format("outline{}", number))) {}

    void add_hole(const std::string& path) {
        const Fd place = open_place(path);
        if (!place) return;
        make_mount_point(root_ + path.substr(real_.size()), is_folder(place), 0, search_only);
        for (auto folder = parent_of(path); is_within(folder, real_); folder = parent_of(folder))
            folders_.emplace(folder);
    }

    // Returns nothing if there is no hole.
    Fd finish() const {
        if (folders_.empty()) return {};
        for (const auto& folder : folders_)
            for (const auto& name : names_in_folder(folder)) {
                const auto path = join_path(folder, name);
                const Fd place = open_place(path);
                make_stub(root_ + path.substr(real_.size()), place && is_folder(place));
            }
        return copy_tree(open_place(root_), MOUNT_ATTR_RDONLY, real_);
    }

private:
    std::string real_;
    std::string root_;
    std::set<std::string> folders_;
};

Fd outline_for(std::span<const Mount> mounts, std::size_t index) {
    Outline outline(mounts[index], index);
    std::vector<std::string_view> holes;
    for (const auto& inner : mounts.subspan(index + 1)) {
        const auto holds_it = [&](std::string_view hole) { return is_within(inner.path, hole); };
        if (!is_within(inner.path, mounts[index].path) || std::ranges::any_of(holes, holds_it)) continue;
        holes.push_back(inner.path);
        outline.add_hole(inner.path);
    }
    return outline.finish();
}

void mount_one(std::span<const Mount> mounts, std::size_t index, const Fd& from_outside) {
    const auto& mount = mounts[index];
    if (attributes_from_outside(mount.kind) && !from_outside) return;
    const bool in_own_dev = is_within(mount.path, "/dev") && (from_outside || mount.kind == Kind::memory);
    if (in_own_dev && !open_place(mount.path)) make_mount_point(mount.path, from_outside && is_folder(from_outside), 0);
    const Fd place = open_place(mount.path);
    if (!place) return;
    const Fd outline = mount.kind == Kind::hidden ? outline_for(mounts, index) : Fd();
    if (const Fd& tree = outline ? outline : from_outside)
        attach_tree(tree, place, mount.path);
    else
        cover(mount, place);
}

}  // namespace

void make_mounts_private() {
    require(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0, FenceStep::mounts,
            "cannot take over the mount namespace (mount)");
}

void mount_files(const MountList& list, const Devices& devices, std::optional<gid_t> shut_group) {
    // Copied before the rest is tightened, so that each keeps just the rights that it has outside.
    std::vector<Fd> from_outside;
    for (const auto& mount : list.mounts) {
        const auto attributes = attributes_from_outside(mount.kind);
        const Fd place = attributes ? open_place(mount.path) : Fd();
        from_outside.push_back(place ? copy_tree(place, *attributes, mount.path) : Fd());
    }
    tighten_mount("/", no_devices | (list.root_writable ? 0 : MOUNT_ATTR_RDONLY), AT_RECURSIVE);
    for (const auto& own : {std::string("/proc"), staging_path("")}) make_mount_writable(own);

    const auto mask = ::umask(0);
    if (shut_group) create_files_as(*shut_group);
    devices.mount();
    make_stubs();
    for (std::size_t index = 0; index < list.mounts.size(); ++index) mount_one(list.mounts, index, from_outside[index]);
    for (std::size_t index = 0; index < list.pinned.size(); ++index) pin_folder(list.pinned[index], index);
    devices.refuse_others();
    tighten_mount("/dev", MOUNT_ATTR_RDONLY, 0);
    if (shut_group) create_files_as(::getegid());
    ::umask(mask);
}

void cover(const Mount& mount, const Fd& place) {
    Fd source;
    const bool is_scratch = mount.kind == Kind::scratch;
    if (is_scratch) make_mount_point(content_path(mount.content), true, 0700);
    if (is_scratch || mount.kind == Kind::memory) source = open_place(content_path(mount.content));
    if (mount.kind == Kind::hidden) source = open_place(staging_path(is_folder(place) ? "folder" : "file"));
    const Fd& shown = mount.kind == Kind::read_only ? place : source;
    attach_tree(copy_tree(shown, is_scratch ? no_devices : MOUNT_ATTR_RDONLY, mount.path), place, mount.path);
}

}  // namespace postern::launcher
