#include "launcher/synced_folder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <limits>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/paths/regions.hpp"

namespace postern::launcher {
namespace {

constexpr int entry_flags = O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

std::string entry_name(const std::string& path) {
    return path.substr(path.rfind('/') + 1);
}

// NFS takes no flags.
void move_entry(const Fd& folder, const std::string& from, const std::string& to, unsigned flags) {
    if (::renameat2(folder.get(), from.c_str(), folder.get(), to.c_str(), flags) == 0) return;
    if (errno != EINVAL) throw_errno(to);
    checked(::renameat(folder.get(), from.c_str(), folder.get(), to.c_str()), to);
}

}  // namespace

bool EntryVersion::has_status(const struct stat& other) const {
    return status.st_mode == other.st_mode && status.st_ino == other.st_ino && status.st_size == other.st_size &&
           status.st_ctim.tv_sec == other.st_ctim.tv_sec && status.st_ctim.tv_nsec == other.st_ctim.tv_nsec;
}

bool EntryVersion::equals(const EntryVersion& other) const {
    return (status.st_mode & S_IFMT) == (other.status.st_mode & S_IFMT) && content == other.content;
}

// Empty if it is missing, or no folder.
Fd SyncedFolder::open_parent(std::string_view path, bool makes_missing) const {
    Fd folder(checked(::fcntl(top_.get(), F_DUPFD_CLOEXEC, 0), path));
    for (auto end = path.find('/'); folder && end != std::string_view::npos; end = path.find('/')) {
        const std::string name(path.substr(0, end));
        if (makes_missing && ::mkdirat(folder.get(), name.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_errno(name);
        const int next = ::openat(folder.get(), name.c_str(), O_PATH | O_DIRECTORY | entry_flags);
        if (next < 0 && (makes_missing || (errno != ENOENT && errno != ENOTDIR))) throw_errno(name);
        folder.reset(next);
        path.remove_prefix(end + 1);
    }
    return folder;
}

Fd SyncedFolder::open(const std::string& path, int flags) const {
    return Fd(checked(::openat(open_parent(path).get(), entry_name(path).c_str(), flags | entry_flags), path));
}

std::vector<std::string> SyncedFolder::list(const std::string& path) const {
    auto names = names_in_folder(descriptor_path(open(path.empty() ? "." : path, O_RDONLY | O_DIRECTORY).get()));
    if (!path.empty())
        for (auto& name : names) name = join_path(path, name);
    return names;
}

// One that cannot be looked at is not one that was removed.
struct stat SyncedFolder::status(const std::string& path) const {
    struct stat found{};
    const Fd folder = open_parent(path);
    if (folder && ::fstatat(folder.get(), entry_name(path).c_str(), &found, AT_SYMLINK_NOFOLLOW) != 0 &&
        errno != ENOENT)
        throw_errno(path);
    return found;
}

EntryVersion SyncedFolder::read(const std::string& path) const {
    EntryVersion entry{status(path), {}};
    if (entry.is_file()) entry.content = read_all(open(path, O_RDONLY).get(), std::numeric_limits<int>::max(), path);
    if (S_ISLNK(entry.status.st_mode))
        entry.content =
            std::filesystem::read_symlink(join_path(descriptor_path(open_parent(path).get()), entry_name(path)));
    return entry;
}

std::string SyncedFolder::append(const std::string& path, EntryVersion& entry, std::string_view text) const {
    if (text.empty()) return {};
    const Fd file = open(path, O_RDWR | O_APPEND);
    write_all(file.get(), text, path);
    const auto gap = checked(::lseek(file.get(), 0, SEEK_CUR), path) - std::ssize(text) - std::ssize(entry.content);
    std::string between(static_cast<std::size_t>(gap > 0 && gap <= std::numeric_limits<int>::max() ? gap : 0), '\0');
    checked(::pread(file.get(), between.data(), between.size(), std::ssize(entry.content)), path);
    entry.content.append(between).append(text);
    return between;
}

void SyncedFolder::set_permissions(const std::string& path, EntryVersion& entry, mode_t permissions) const {
    checked(::fchmod(open(path, O_RDONLY).get(), permissions), path);
    entry.status.st_mode = (entry.status.st_mode & S_IFMT) | permissions;
}

void SyncedFolder::expect(const std::string& path, const EntryVersion& entry) const {
    if (!entry.has_status(status(path))) throw Error("it keeps changing");
}

void SyncedFolder::write_by_draft(const std::string& path, const EntryVersion& entry,
                                  const EntryVersion& wanted) const {
    const Fd folder = open_parent(path, true);
    const auto draft = fmt::format(".postern-{}.tmp", ::getpid());
    try {
        if (wanted.is_file()) {
            const auto mode = (entry.is_file() ? entry : wanted).permissions();
            const int flags = O_WRONLY | O_CREAT | O_EXCL | entry_flags;
            write_all(Fd(checked(::openat(folder.get(), draft.c_str(), flags, mode), path)).get(), wanted.content,
                      path);
        } else {
            checked(::symlinkat(wanted.content.c_str(), folder.get(), draft.c_str()), path);
        }
        expect(path, entry);
        move_entry(folder, draft, entry_name(path), entry.exists() ? 0 : RENAME_NOREPLACE);
    } catch (const Error&) {
        ::unlinkat(folder.get(), draft.c_str(), 0);
        throw;
    }
}

bool SyncedFolder::replace(const std::string& path, EntryVersion& entry, const EntryVersion& wanted,
                           bool in_place) const {
    const auto name = entry_name(path);
    if (entry.is_folder() || (entry.exists() && (wanted.is_folder() || !wanted.exists()))) {
        if (!entry.is_folder()) expect(path, entry);
        if (::unlinkat(open_parent(path).get(), name.c_str(), entry.is_folder() ? AT_REMOVEDIR : 0) != 0) {
            if (errno == ENOTEMPTY) return false;
            throw_errno(path);
        }
        entry = {};
    }
    if (wanted.is_folder()) {
        checked(::mkdirat(open_parent(path, true).get(), name.c_str(), wanted.permissions() | S_IRWXU), path);
    } else if (in_place && entry.is_file() && (entry.permissions() & S_IWUSR) != 0) {
        const Fd file = open(path, O_WRONLY);
        expect(path, entry);
        write_all(file.get(), wanted.content, path);
        checked(::ftruncate(file.get(), std::ssize(wanted.content)), path);
    } else if (wanted.exists()) {
        write_by_draft(path, entry, wanted);
    }
    // Whatever has come in its place meanwhile is a change for the next look to find.
    const auto written = status(path);
    entry = wanted;
    if ((written.st_mode & S_IFMT) == (wanted.status.st_mode & S_IFMT)) entry.status = written;
    return true;
}

void SyncedFolder::rename(const std::string& path, const std::string& to) const {
    move_entry(open_parent(path), entry_name(path), entry_name(to), RENAME_NOREPLACE);
}

}  // namespace postern::launcher
