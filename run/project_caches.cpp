#include "run/project_caches.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/kernel_files.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/paths/regions.hpp"
#include "policy/layers/project.hpp"

namespace postern::run {
namespace {

enum class Visit : std::uint8_t { measure, remove };

// Goes by descriptors, since commands have written all of this, and one may be writing now. Returns the bytes.
std::uint64_t visit_tree(int parent, const std::string& name, const std::string& shown, Visit visit) {
    constexpr std::uint64_t block = 512;
    const Fd entry(::openat(parent, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    if (!entry && (errno == ENOENT || errno == EACCES) && visit == Visit::measure) return 0;
    if (!entry || ::fstat(entry.get(), &status) != 0) throw_errno("cannot open " + shown);
    auto bytes = static_cast<std::uint64_t>(status.st_blocks) * block;
    const bool is_folder = S_ISDIR(status.st_mode);
    if (is_folder) {
        const auto path = descriptor_path(entry.get());
        // Go makes the folders of its modules read-only.
        if (visit == Visit::remove && (status.st_mode & S_IRWXU) != S_IRWXU)
            checked(::chmod(path.c_str(), S_IRWXU), "cannot open up " + shown);
        if (::access(path.c_str(), R_OK | X_OK) != 0 && visit == Visit::measure) return bytes;
        for (const auto& inner : names_in_folder(path))
            bytes += visit_tree(entry.get(), inner, join_path(shown, inner), visit);
    }
    if (visit == Visit::remove)
        checked(::unlinkat(parent, name.c_str(), is_folder ? AT_REMOVEDIR : 0), "cannot remove " + shown);
    return bytes;
}

// An agent has caches of its own, beside its commands'.
bool holds_caches(const std::string& name) {
    return name.starts_with(policy::private_caches_name);
}

}  // namespace

std::vector<std::filesystem::path> all_project_folders(const UserFolders& folders) {
    std::vector<std::filesystem::path> found;
    const auto projects = folders.cache / "projects";
    for (const auto& name : names_in_folder(projects)) found.push_back(projects / name);
    std::ranges::sort(found);
    return found;
}

ProjectSpace measure_project(const std::filesystem::path& folder) {
    ProjectSpace space{folder};
    for (const auto& name : names_in_folder(folder)) {
        const auto path = (folder / name).native();
        (holds_caches(name) ? space.caches : space.other) += visit_tree(AT_FDCWD, path, path, Visit::measure);
    }
    return space;
}

bool has_cached_files(const std::filesystem::path& folder) {
    namespace fs = std::filesystem;
    return std::ranges::any_of(names_in_folder(folder), [&](const std::string& name) {
        if (!holds_caches(name)) return false;
        std::error_code error;
        for (fs::recursive_directory_iterator entry(folder / name, error); !error && entry != end(entry);
             entry.increment(error))
            if (fs::is_regular_file(entry->symlink_status(error))) return true;
        return static_cast<bool>(error);
    });
}

bool clear_project_caches(const std::filesystem::path& folder) {
    bool all_cleared = true;
    for (const auto& name : names_in_folder(folder)) {
        if (!holds_caches(name)) continue;
        const auto path = (folder / name).native();
        const Fd lock(checked(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC), "cannot open " + path));
        if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            all_cleared = false;
        else
            visit_tree(AT_FDCWD, path, path, Visit::remove);
    }
    ::rmdir(folder.c_str());  // if nothing else is left in it
    return all_cleared;
}

}  // namespace postern::run
