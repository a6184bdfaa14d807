#include "launcher/calls/file_watch.hpp"

#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <map>
#include <memory>

#include "base/limits.hpp"

namespace postern::launcher {
namespace {

using AttemptKind = FileAttempt::Kind;

constexpr std::uint32_t writing_flags = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;
constexpr long fchmodat2_call = 452;

// One path among a call's arguments.
struct PathArgument {
    long call = 0;
    AttemptKind kind = AttemptKind::change;
    std::size_t index = 0;
    bool follows_folder = false;  // the argument before it is the descriptor that it starts from
};

constexpr auto watched_paths = std::to_array<PathArgument>({
#ifdef SYS_mkdir
    {SYS_creat, AttemptKind::change_or_create, 0},
    {SYS_mkdir, AttemptKind::create_folder, 0},
    {SYS_mknod, AttemptKind::create, 0},
    {SYS_link, AttemptKind::create, 1},
    {SYS_symlink, AttemptKind::create, 1},
    {SYS_unlink, AttemptKind::remove, 0},
    {SYS_rmdir, AttemptKind::remove, 0},
    {SYS_rename, AttemptKind::remove, 0},
    {SYS_rename, AttemptKind::replace, 1},
    {SYS_chmod, AttemptKind::change, 0},
#endif
#ifdef SYS_renameat
    {SYS_renameat, AttemptKind::remove, 1, true},
    {SYS_renameat, AttemptKind::replace, 3, true},
#endif
    {SYS_mkdirat, AttemptKind::create_folder, 1, true},
    {SYS_mknodat, AttemptKind::create, 1, true},
    {SYS_linkat, AttemptKind::create, 3, true},
    {SYS_symlinkat, AttemptKind::create, 2, true},
    {SYS_unlinkat, AttemptKind::remove, 1, true},
    {SYS_renameat2, AttemptKind::remove, 1, true},
    {SYS_truncate, AttemptKind::change, 0},
    {SYS_fchmodat, AttemptKind::change, 1, true},
    {fchmodat2_call, AttemptKind::change, 1, true},
    {SYS_lgetxattr, AttemptKind::list, 0},
    {SYS_llistxattr, AttemptKind::list, 0},
});

AttemptKind kind_of_open(std::uint64_t flags) {
    if ((flags & writing_flags) == 0) return AttemptKind::read;
    if ((flags & O_CREAT) == 0) return AttemptKind::change;
    return (flags & O_EXCL) != 0 ? AttemptKind::create : AttemptKind::change_or_create;
}

std::string folder_holding(const std::string& path) {
    return path.substr(0, path.rfind('/', path.find_last_not_of('/')) + 1);
}

enum class Prospect : std::uint8_t { fine, missing, refused };

// The fence refuses by read-only mounts, and by stubs that lie on such. Permissions alone are the files' own.
Prospect prospect_of(const std::string& path, int access, int flags = 0) {
    if (::syscall(SYS_faccessat2, AT_FDCWD, path.c_str(), access, flags | AT_EACCESS) == 0) return Prospect::fine;
    if (errno == ENOENT) return Prospect::missing;
    if (errno == EROFS) return Prospect::refused;
    if (errno != EACCES) return Prospect::fine;
    struct statvfs mount{};
    const bool is_ours = ::statvfs(path.c_str(), &mount) == 0 ? (mount.f_flag & ST_RDONLY) != 0 : errno == EACCES;
    return is_ours ? Prospect::refused : Prospect::fine;
}

// Every call that writes comes through here, so one that will work costs one lookup, or two.
bool will_be_refused(const FileAttempt& attempt) {
    if (attempt.kind == AttemptKind::list) return prospect_of(attempt.path, R_OK) == Prospect::refused;
    if (attempt.needs_new_name()) {
        return prospect_of(folder_holding(attempt.path), W_OK) == Prospect::refused &&
               prospect_of(attempt.path, F_OK, AT_SYMLINK_NOFOLLOW) != Prospect::fine;
    }
    const auto own = prospect_of(attempt.path, attempt.kind == AttemptKind::read ? R_OK : W_OK,
                                 attempt.is_on_name() ? AT_SYMLINK_NOFOLLOW : 0);
    if (own != Prospect::missing || attempt.needs_file()) return own == Prospect::refused;
    return prospect_of(folder_holding(attempt.path), W_OK) == Prospect::refused;
}

class FileWatch {
public:
    FileWatch(bool reads, std::function<void(const FileAttempt&)> report) : reads_(reads), report_(std::move(report)) {}

    void look_at_open(const Call& call, PathArgument argument, std::uint64_t flags) {
        argument.kind = kind_of_open(flags);
        if ((flags & O_PATH) == 0 && (reads_ || argument.kind != AttemptKind::read)) look_at(call, argument);
    }

    void look_at(const Call& call, const PathArgument& argument) {
        const auto path = call.path_argument(argument.index);
        if (!path || path->empty()) return;
        const int folder = argument.follows_folder ? call.int_argument(argument.index - 1) : AT_FDCWD;
        FileAttempt attempt{call.seen_from_here(folder, *path), argument.kind};
        if (!will_be_refused(attempt)) return;
        call.will_take_long();
        auto absolute = call.absolute(folder, *path);
        if (!absolute) return;
        attempt.path = std::move(*absolute);
        // A loop that tries one path need not be looked up each time.
        if (askers_.size() >= limits::refused_files) askers_.clear();
        const auto [asker, is_new] = askers_.try_emplace({call.thread(), attempt.path});
        if (is_new) asker->second = read_process(Fd(::open("/proc", O_PATH | O_CLOEXEC)).get(), call.thread());
        attempt.process = asker->second;
        report_(attempt);
    }

private:
    bool reads_;
    std::function<void(const FileAttempt&)> report_;
    std::map<std::pair<pid_t, std::string>, std::optional<ProcessInfo>> askers_;
};

}  // namespace

void watch_files(CallService& calls, bool reads, std::function<void(const FileAttempt&)> report) {
    const auto watch = std::make_shared<FileWatch>(reads, std::move(report));
    for (const auto& argument : watched_paths)
        calls.observe({argument.call}, [watch, argument](const Call& call) { watch->look_at(call, argument); });

    calls.observe({SYS_renameat2}, [watch](const Call& call) {
        const bool keeps_existing = (call.argument(4) & RENAME_NOREPLACE) != 0;
        watch->look_at(call, {SYS_renameat2, keeps_existing ? AttemptKind::create : AttemptKind::replace, 3, true});
    });

    const auto watch_opens = [&](const PathArgument& argument) {
        calls.observe({argument.call, argument.index + 1, reads ? 0 : writing_flags},
                      [watch, argument](const Call& call) {
                          watch->look_at_open(call, argument, call.argument(argument.index + 1));
                      });
    };
#ifdef SYS_open
    watch_opens({.call = SYS_open});
#endif
    watch_opens({.call = SYS_openat, .index = 1, .follows_folder = true});
    // Its flags lie in memory, where a filter cannot see them.
    calls.observe({SYS_openat2}, [watch](const Call& call) {
        if (open_how how{}; call.read(call.argument(2), &how, sizeof how))
            watch->look_at_open(call, {.index = 1, .follows_folder = true}, how.flags);
    });
    calls.if_unavailable(reads ? "refused writes and hidden files go unnamed" : "refused writes go unnamed");
}

}  // namespace postern::launcher
