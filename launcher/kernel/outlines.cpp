#include "launcher/kernel/outlines.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include "launcher/kernel/devices.hpp"
#include "launcher/kernel/staging.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {
namespace {

constexpr const char* overlay_name = "overlay";

std::string name_in_outlines(const OutlineEntry& entry, const MountList& list) {
    return std::to_string(entry.mount).append(entry.path, list.mounts.at(entry.mount).path.size());
}

int make_outline_entry(const std::string& path, const OutlineEntry& entry, const std::string& file_stub) {
    switch (entry.kind) {
        case OutlineEntry::Kind::listable:
            return ::mkdir(path.c_str(), 0555);
        case OutlineEntry::Kind::unlistable:
            return ::mkdir(path.c_str(), 0111);
        case OutlineEntry::Kind::folder_stub:
        case OutlineEntry::Kind::folder_place:
            return ::mkdir(path.c_str(), 0);
        case OutlineEntry::Kind::link:
            return ::symlink(entry.target.c_str(), path.c_str());
        case OutlineEntry::Kind::file_stub:
        case OutlineEntry::Kind::file_place:
            break;
    }
    return ::link(file_stub.c_str(), path.c_str());
}

}  // namespace

void make_stub(const std::string& path, bool folder) {
    make_mount_point(path, folder, 0);
    if (!folder) require(::truncate(path.c_str(), 1) == 0, FenceStep::mounts, "cannot make a stub");
}

std::string make_outlines(const MountList& list) {
    const auto plain = staging_path("outlines/");
    const auto overlay = staging_path(overlay_name) + '/';
    if (list.outlines.empty()) return {};
    for (const auto& folder : {plain, overlay, staging_path("empty")}) make_mount_point(folder, true, 0555);
    const auto file_stub = staging_path("outlined");
    make_stub(file_stub, false);
    for (const auto& entry : list.outlines)
        if (make_outline_entry(plain + name_in_outlines(entry, list), entry, file_stub) != 0)
            require(false, FenceStep::mounts, "cannot make a stub for " + entry.path);
    const bool mounted = ::mount("postern", overlay.c_str(), "overlay", MS_RDONLY | MS_NOSUID | MS_NODEV,
                                 "lowerdir=outlines:empty,userxattr") == 0;
    return mounted ? overlay : plain;
}

TriedStubs::TriedStubs(const Fd& staging, const MountList& list)
    : overlay_(::openat(staging.get(), overlay_name, O_PATH | O_CLOEXEC)) {
    struct statfs system{};
    if (!overlay_ || ::fstatfs(overlay_.get(), &system) != 0 || system.f_type != OVERLAYFS_SUPER_MAGIC) overlay_ = {};
    for (const auto& entry : list.outlines)
        if (entry.is_stub()) untried_.push_back({name_in_outlines(entry, list), entry.path});
}

std::vector<std::string> TriedStubs::take() {
    std::vector<std::string> tried;
    if (!overlay_) return tried;
    std::erase_if(untried_, [&](const Stub& stub) {
        open_how how{.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC, .resolve = RESOLVE_CACHED};
        const Fd known(static_cast<int>(::syscall(SYS_openat2, overlay_.get(), stub.name.c_str(), &how, sizeof how)));
        if (known) tried.push_back(stub.path);
        return static_cast<bool>(known);
    });
    return tried;
}

}  // namespace postern::launcher
