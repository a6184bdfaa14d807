#include "base/paths/writable_places.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/kernel_files.hpp"
#include "base/paths/git_pointer.hpp"
#include "base/paths/temporary_folders.hpp"

namespace postern {

namespace {

Fd open_unshared_file(const std::string& path, int flags, unsigned permissions) {
    // O_NONBLOCK: a planted named pipe must not hang postern. Truncating waits for the checks.
    Fd file = open_without_links(path, (flags & ~O_TRUNC) | O_NONBLOCK, permissions);
    const auto what = fmt::format("cannot write {}", path);
    if (!file && errno != ENXIO) throw_errno(what);
    struct stat status{};
    if (file) checked(::fstat(file.get(), &status), what);
    if (!S_ISREG(status.st_mode)) throw Error(what + ": it is not a regular file");
    if (status.st_nlink > 1) throw Error(what + ": it is a hard link that a command could have planted; remove it");
    if (flags & O_TRUNC) checked(::ftruncate(file.get(), 0), what);
    return file;
}

// The git folder of a linked worktree or a submodule lies elsewhere, and a worktree shares the main one's.
std::optional<std::string> outside_git_folder(const std::string& top, Resolver& resolve) {
    auto folder = pointer_in(top + "/.git", "gitdir:", resolve);
    if (folder.empty()) return std::nullopt;
    if (parent_of(folder).ends_with("/worktrees")) folder.resize(parent_of(parent_of(folder)).size());
    return resolve(folder + "/HEAD").exists() ? std::optional(folder) : std::nullopt;
}

}  // namespace

WritablePlaces::WritablePlaces(const std::filesystem::path& workspace, const UserFolders& folders,
                               const std::vector<std::filesystem::path>& others) {
    Resolver resolve;
    workspace_ = resolve(workspace.native()).path;
    places_ = temporary_regions(resolve, folders.home.native());
    places_.mark(resolve((folders.cache / "projects").native()).path, true);
    // No command is ever given a workspace that holds the home folder, short of being given everything.
    const auto real_home = resolve(folders.home.native()).path;
    if (!is_within(real_home, workspace_.native())) places_.mark(workspace_.native(), true);
    // An earlier run may have started at the top of the repository, and any run writes its git folder.
    for (auto top = workspace_; !is_within(real_home, top.native()); top = top.parent_path()) {
        if (::access((top / ".git").c_str(), F_OK) != 0) continue;
        places_.mark(top.native(), true);
        if (const auto folder = outside_git_folder(top.native(), resolve)) places_.mark(*folder, true);
        break;
    }
    for (const auto& other : others) places_.mark(resolve(join_path(workspace_.native(), other.native())).path, true);
}

void WritablePlaces::accept_users_link(const std::filesystem::path& path) {
    std::error_code not_a_link;
    const auto target = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) return;
    const auto folder = Resolver()(path.parent_path().native()).path;
    const auto named = join_path(folder, target.native());
    if (std::filesystem::path(Resolver()(named).path).filename() == path.filename() && !reach(named))
        users_links_.insert(join_path(folder, path.filename().native()));
}

Resolved WritablePlaces::resolve_without_planted_links(const std::string& path) const {
    auto resolved = Resolver()(path);
    for (const auto& link : resolved.links)
        if (may_be_planted(link))
            throw Error(
                fmt::format("{} is a link that a command could have planted, so postern does not follow it: "
                            "remove it, or name {} if you mean that",
                            link, resolved.path));
    return resolved;
}

bool WritablePlaces::reach(const std::filesystem::path& path) const {
    const auto resolved = Resolver()(join_path(workspace_.native(), path.native()));
    return places_.at(resolved.path) || is_redirected(resolved);
}

bool WritablePlaces::is_redirected(const Resolved& found) const {
    return std::ranges::any_of(found.links, [&](const auto& link) { return may_be_planted(link); });
}

std::filesystem::path WritablePlaces::resolve_unless_redirected(const std::filesystem::path& path) const {
    return resolve_without_planted_links(join_path(workspace_.native(), path.native())).path;
}

Fd WritablePlaces::open_resolved(const std::filesystem::path& path, unsigned permissions) {
    return open_unshared_file(path.native(), O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, permissions);
}

Fd WritablePlaces::open_for_writing(const std::filesystem::path& path, int flags, unsigned permissions) const {
    const auto given = join_path(workspace_.native(), path.native());
    const auto resolved = resolve_without_planted_links(given);
    flags |= O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC;
    const auto what = fmt::format("cannot write {}", given);
    // Opening it afresh would fail for a socket or another user's pipe, and would overwrite a file.
    if (const auto descriptor = resolved.descriptor()) {
        // postern's own descriptors are all close-on-exec.
        if (::fcntl(*descriptor, F_GETFD) != 0 || (::fcntl(*descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY)
            throw Error(what + ": postern was not started with that descriptor open for writing");
        return Fd(checked(::fcntl(*descriptor, F_DUPFD_CLOEXEC, 0), what));
    }
    if (places_.at(resolved.path)) return open_unshared_file(resolved.path, flags, permissions);
    return Fd(checked(::open(given.c_str(), flags, permissions), what));
}

}  // namespace postern
