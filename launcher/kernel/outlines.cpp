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

constexpr const char* stub_problem = "cannot make a stub in the fence's memory";

std::string staging_name(const OutlineFolder& outline) {
    return "outlines/" + outline.name;
}

Fd open_outline(const Fd& staging, const OutlineFolder& outline) {
    return Fd(checked(::openat(staging.get(), staging_name(outline).c_str(), O_PATH | O_CLOEXEC), stub_problem));
}

// Returns whether it has made a stub: not a link, and not nothing because the name is taken.
bool make_outline_entry(const Fd& staging, const Fd& folder, const OutlineFolder& outline, const FolderEntry& entry,
                        bool keeps_link) {
    const char* name = entry.name.c_str();
    std::string target;
    if (std::error_code gone; entry.type == EntryType::link && keeps_link)
        target = std::filesystem::read_symlink(join_path(outline.path, entry.name), gone);
    int result = 0;
    if (!target.empty())
        result = ::symlinkat(target.c_str(), folder.get(), name);
    else if (entry.type == EntryType::folder)
        result = ::mkdirat(folder.get(), name, 0);
    else
        result = ::linkat(staging.get(), file_stub_name, folder.get(), name, 0);
    if (result != 0 && errno != EEXIST) throw_errno("cannot make a stub for " + join_path(outline.path, entry.name));
    return result == 0 && target.empty();
}

Fd open_if_looked_up(const Fd& folder, const std::string& name) {
    open_how how{.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC, .resolve = RESOLVE_CACHED};
    return Fd(static_cast<int>(::syscall(SYS_openat2, folder.get(), name.c_str(), &how, sizeof how)));
}

}  // namespace

void write_places(const Fd& staging, const MountList& list, const std::optional<Guest>& guest) {
    const CreatingStubs creating(guest);
    const Fd file(
        checked(::openat(staging.get(), file_stub_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0), stub_problem));
    checked(::ftruncate(file.get(), 1), stub_problem);  // so that `test -s` does not take it for empty
    checked(::mkdirat(staging.get(), folder_stub_name, 0), stub_problem);
    for (const char* folder : {"outlines", "empty", overlay_name})
        checked(::mkdirat(staging.get(), folder, 0700), stub_problem);
    for (const auto& outline : list.outlines) {
        // Writable, so that it can be filled without privileges. It is mounted read-only.
        checked(::mkdirat(staging.get(), staging_name(outline).c_str(), outline.is_listable ? 0700 : 0300),
                stub_problem);
        const Fd folder = open_outline(staging, outline);
        for (const auto& place : outline.places) make_outline_entry(staging, folder, outline, place, true);
    }
}

Stubs write_stubs(const Fd& staging, const MountList& list, const std::optional<Guest>& guest) {
    const CreatingStubs creating(guest);
    Stubs stubs;
    for (const auto& outline : list.outlines) {
        const Fd folder = open_outline(staging, outline);
        StubFolder made{outline.name, outline.path};
        for (const auto& entry : outline.names)
            if (make_outline_entry(staging, folder, outline, entry, outline.keeps_links))
                made.stubs.push_back(entry.name);
        if (!made.stubs.empty()) stubs.push_back(std::move(made));
    }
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

TriedStubs::TriedStubs(const Fd& staging, Stubs stubs)
    : overlay_(::openat(staging.get(), overlay_name, O_PATH | O_CLOEXEC)), untried_(std::move(stubs)) {
    struct statfs system{};
    if (!overlay_ || ::fstatfs(overlay_.get(), &system) != 0 || system.f_type != OVERLAYFS_SUPER_MAGIC) overlay_ = {};
}

// The kernel also says "not cached" while a mount changes anywhere on the machine. That lasts for several lookups, so
// all are repeated in a later pass.
std::vector<std::string> TriedStubs::take() {
    constexpr std::size_t least_lookups = 100;
    std::vector<std::string> tried;
    if (!overlay_ || untried_.empty()) return tried;
    for (std::size_t pass = 0, lookups = 0; pass < 2 || lookups < least_lookups; ++pass) lookups += look_once(tried);
    return tried;
}

std::size_t TriedStubs::look_once(std::vector<std::string>& tried) {
    std::size_t lookups = untried_.size();
    for (auto& each : untried_) {
        const Fd folder = open_if_looked_up(overlay_, each.name);
        if (!folder) continue;
        lookups += each.stubs.size();
        std::erase_if(each.stubs, [&](const std::string& stub) {
            const bool is_known = static_cast<bool>(open_if_looked_up(folder, stub));
            if (is_known) tried.push_back(join_path(each.path, stub));
            return is_known;
        });
    }
    return lookups;
}

}  // namespace postern::launcher
