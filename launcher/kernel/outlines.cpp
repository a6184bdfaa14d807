#include "launcher/kernel/outlines.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include "base/error.hpp"
#include "base/paths/regions.hpp"
#include "launcher/kernel/staging.hpp"

namespace postern::launcher {
namespace {

constexpr const char* overlay_name = "overlay";
constexpr const char* file_stub_name = "file";
constexpr const char* folder_stub_name = "folder";

// The entries that are stubs, or those that are not, by their folder's name among the outlines. Parents come first.
OutlineFolders by_folder(const MountList& list, bool stubs) {
    OutlineFolders folders;
    for (const auto& entry : list.outlines) {
        if (entry.is_stub() != stubs) continue;
        const auto name =
            "./" + std::to_string(entry.mount).append(entry.path, list.mounts.at(entry.mount).path.size());
        folders[std::string(parent_of(name))].push_back({name.substr(name.rfind('/') + 1), entry});
    }
    return folders;
}

Fd open_outline_folder(int from, const std::string& name) {
    return Fd(checked(::openat(from, name.c_str(), O_PATH | O_CLOEXEC), "cannot open a folder in the fence's memory"));
}

// The folders are writable so that they can be filled without privileges. They are mounted read-only.
int make_outline_entry(int staging, int folder, const std::string& name, const OutlineEntry& entry) {
    switch (entry.kind) {
        case OutlineEntry::Kind::listable:
            return ::mkdirat(folder, name.c_str(), 0700);
        case OutlineEntry::Kind::unlistable:
            return ::mkdirat(folder, name.c_str(), 0300);
        case OutlineEntry::Kind::folder_stub:
        case OutlineEntry::Kind::folder_place:
            return ::mkdirat(folder, name.c_str(), 0);
        case OutlineEntry::Kind::link:
            return ::symlinkat(entry.target.c_str(), folder, name.c_str());
        case OutlineEntry::Kind::file_stub:
        case OutlineEntry::Kind::file_place:
            break;
    }
    return ::linkat(staging, file_stub_name, folder, name.c_str(), 0);
}

void make_outline_entries(const Fd& staging, const OutlineFolders& folders) {
    for (const auto& [folder_name, entries] : folders) {
        const Fd folder = open_outline_folder(staging.get(), "outlines/" + folder_name);
        for (const auto& [name, entry] : entries)
            if (make_outline_entry(staging.get(), folder.get(), name, entry) != 0)
                throw_errno("cannot make a stub for " + entry.path);
    }
}

Fd open_if_looked_up(const Fd& folder, const std::string& name) {
    open_how how{.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC, .resolve = RESOLVE_CACHED};
    return Fd(static_cast<int>(::syscall(SYS_openat2, folder.get(), name.c_str(), &how, sizeof how)));
}

}  // namespace

void write_places(const Fd& staging, const MountList& list, const std::optional<Guest>& guest) {
    const CreatingStubs creating(guest);
    const auto* what = "cannot make a stub in the fence's memory";
    const Fd file(checked(::openat(staging.get(), file_stub_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0), what));
    checked(::ftruncate(file.get(), 1), what);  // so that `test -s` does not take it for empty
    checked(::mkdirat(staging.get(), folder_stub_name, 0), what);
    for (const char* folder : {"outlines", "empty", overlay_name})
        checked(::mkdirat(staging.get(), folder, 0700), what);
    make_outline_entries(staging, by_folder(list, false));
}

OutlineFolders write_stubs(const Fd& staging, const MountList& list, const std::optional<Guest>& guest) {
    const CreatingStubs creating(guest);
    auto stubs = by_folder(list, true);
    make_outline_entries(staging, stubs);
    return stubs;
}

std::string stub_path(bool folder) {
    return staging_path(folder ? folder_stub_name : file_stub_name);
}

std::string mount_outlines() {
    const auto overlay = staging_path(overlay_name);
    const bool mounted = ::mount("postern", overlay.c_str(), "overlay", MS_RDONLY | MS_NOSUID | MS_NODEV,
                                 "lowerdir=outlines:empty,userxattr") == 0;
    return (mounted ? overlay : staging_path("outlines")) + '/';
}

// setfsgid() reports no failure, but a second call tells what the first has left.
CreatingStubs::CreatingStubs(const std::optional<Guest>& guest) : mask_(::umask(0)) {
    if (!guest) return;
    ::setfsgid(guest->unmapped_group);
    if (static_cast<gid_t>(::setfsgid(guest->unmapped_group)) == guest->unmapped_group) return;
    ::umask(mask_);
    throw Error("cannot change the group of the fence's stubs (setfsgid)");
}

CreatingStubs::~CreatingStubs() {
    ::setfsgid(::getegid());
    ::umask(mask_);
}

TriedStubs::TriedStubs(const Fd& staging, OutlineFolders stubs)
    : overlay_(::openat(staging.get(), overlay_name, O_PATH | O_CLOEXEC)), untried_(std::move(stubs)) {
    struct statfs system{};
    if (!overlay_ || ::fstatfs(overlay_.get(), &system) != 0 || system.f_type != OVERLAYFS_SUPER_MAGIC) overlay_ = {};
}

std::vector<std::string> TriedStubs::take() {
    std::vector<std::string> tried;
    if (!overlay_) return tried;
    for (auto& [folder_name, stubs] : untried_) {
        const Fd folder = open_if_looked_up(overlay_, folder_name);
        if (!folder) continue;
        std::erase_if(stubs, [&](const NamedEntry& stub) {
            const bool is_known = static_cast<bool>(open_if_looked_up(folder, stub.name));
            if (is_known) tried.push_back(stub.entry.path);
            return is_known;
        });
    }
    return tried;
}

}  // namespace postern::launcher
