#include "launcher/folder_mirror.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "launcher/plan/wording.hpp"

namespace postern::launcher {
namespace {

// Commands write in both folders, so nothing here follows a link.
Fd open_in_folder(const Fd& folder, const std::string& name, int flags, mode_t mode = 0) {
    return Fd(checked(::openat(folder.get(), name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, mode), name));
}

// Its mode is 0 if it is missing.
struct stat entry_status(const Fd& folder, const std::string& name) {
    struct stat status{};
    if (::fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) status = {};
    return status;
}

std::string entry_content(const Fd& folder, const std::string& name) {
    return read_all(open_in_folder(folder, name, O_RDONLY).get(), std::numeric_limits<int>::max(), name);
}

void replace_entry(const Fd& folder, const std::string& name, std::string_view content, mode_t mode) {
    const auto draft = fmt::format(".postern-{}.tmp", ::getpid());
    try {
        write_all(open_in_folder(folder, draft, O_WRONLY | O_CREAT | O_EXCL, mode & ACCESSPERMS).get(), content, name);
        checked(::renameat(folder.get(), draft.c_str(), folder.get(), name.c_str()), name);
    } catch (const Error&) {
        ::unlinkat(folder.get(), draft.c_str(), 0);
        throw;
    }
}

void copy_entry(const Fd& from, const Fd& to, const std::string& name, std::size_t depth) {
    const auto mode = entry_status(from, name).st_mode;
    if (S_ISREG(mode)) replace_entry(to, name, entry_content(from, name), mode);
    if (S_ISLNK(mode)) {
        const auto target = std::filesystem::read_symlink(join_path(descriptor_path(from.get()), name));
        checked(::symlinkat(target.c_str(), to.get(), name.c_str()), name);
    }
    if (!S_ISDIR(mode)) return;
    if (depth > limits::checked_depth) throw Error("its folders are nested too deeply");
    if (::mkdirat(to.get(), name.c_str(), (mode & ACCESSPERMS) | S_IRWXU) != 0 && errno != EEXIST) throw_errno(name);
    const Fd source = open_in_folder(from, name, O_RDONLY | O_DIRECTORY);
    const Fd target = open_in_folder(to, name, O_RDONLY | O_DIRECTORY);
    for (const auto& entry : names_in_folder(descriptor_path(source.get())))
        copy_entry(source, target, entry, depth + 1);
}

// Nothing for a file that is better mounted. A database's locks work only on the real one.
std::optional<std::string> content_to_copy(const Fd& folder, const std::string& name, const struct stat& status) try {
    if (!S_ISREG(status.st_mode) || (status.st_mode & S_IRWXU) != (S_IRUSR | S_IWUSR) || status.st_uid != ::geteuid() ||
        name.ends_with("-wal") || name.ends_with("-shm") ||
        std::cmp_greater(status.st_size, limits::mirrored_file_bytes))
        return std::nullopt;
    auto content = entry_content(folder, name);
    return content.starts_with("SQLite format") ? std::nullopt : std::optional(std::move(content));
} catch (const Error&) {
    return std::nullopt;  // it has been replaced just now
}

}  // namespace

FolderMirror::FolderMirror(std::string folder, std::set<std::string> logins, FilePlan& plan,
                           std::vector<MemoryFile>& files)
    : folder_(std::move(folder)), logins_(std::move(logins)), real_(open_without_links(folder_, O_PATH | O_DIRECTORY)) {
    if (!real_) throw_errno("cannot open " + folder_);
    const auto& layout = plan.layout();
    Resolver resolve;
    for (const auto* group : {&layout.copies, &std::as_const(files)})
        for (const auto& file : *group)
            if (const auto path = resolve(join_path(layout.workspace, file.path.native())).path;
                parent_of(path) == folder_)
                mounted_.insert(path.substr(folder_.size() + 1));

    std::vector<std::string> entries;
    for (const auto& name : names_in_folder(folder_)) {
        const auto path = join_path(folder_, name);
        const auto status = entry_status(real_, name);
        // Another process's lock would never be released here.
        const bool is_lock = name.ends_with(".lock") && (S_ISDIR(status.st_mode) || status.st_size == 0);
        if (!mounted_.contains(name) && (is_lock || (S_ISREG(status.st_mode) && is_draft(name)))) continue;
        entries.push_back(path);
        if (mounted_.contains(name)) continue;
        has_closed_entries_ |= layout.sight(path) == Sight::shut && !layout.hidden.at(path) && !S_ISLNK(status.st_mode);
        const bool is_writable = layout.sight(path) == Sight::real && layout.writable.at(path);
        const auto content = is_writable ? content_to_copy(real_, name, status) : std::nullopt;
        if (content) {
            files.push_back({path, *content, {}, true});
            copies_.emplace(name, *content);
        } else {
            mounted_.insert(name);
        }
    }
    plan.mirror(folder_, entries);
}

// Outside, it may hold the real login. Inside, it holds placeholders, which are of no use outside.
bool FolderMirror::is_draft(const std::string& name) const {
    const auto is_named_after = [&](const std::string& login) { return name.find(login) != std::string::npos; };
    return !logins_.contains(name) &&
           (name.find(".tmp") != std::string::npos || std::ranges::any_of(logins_, is_named_after));
}

void FolderMirror::save_copy(const std::string& name, bool is_last) {
    const auto status = entry_status(inside_, name);
    if (!S_ISREG(status.st_mode) || (!is_last && (status.st_ctime < saved_at_ - 1 || status.st_size == 0))) return;
    auto content = entry_content(inside_, name);
    auto& saved = copies_.at(name);
    if (content == saved) return;
    const auto real = entry_status(real_, name).st_mode;
    // A log, to which others may have added too.
    if (S_ISREG(real) && saved.ends_with('\n') && content.starts_with(saved))
        write_all(open_in_folder(real_, name, O_WRONLY | O_APPEND).get(), content.substr(saved.size()), name);
    else
        replace_entry(real_, name, content, S_ISREG(real) ? real : status.st_mode);
    saved = std::move(content);
}

void FolderMirror::save_copies() {
    const auto began = std::time(nullptr);
    for (const auto& [name, saved] : copies_) {
        try {
            save_copy(name, false);
        } catch (const Error&) {
            continue;
        }
    }
    saved_at_ = began;
}

std::string FolderMirror::finish(const FileLayout& layout) {
    if (!inside_) return {};
    std::string lines;
    std::vector<std::string> dropped;
    // A file that could not be read is not one that was removed.
    checked(::fchmod(inside_.get(), S_IRWXU), folder_);
    std::erase_if(copies_, [&](const auto& copy) {
        return !S_ISREG(entry_status(inside_, copy.first).st_mode) &&
               ::unlinkat(real_.get(), copy.first.c_str(), 0) == 0;
    });
    for (const auto& name : names_in_folder(descriptor_path(inside_.get()))) {
        if (mounted_.contains(name) || logins_.contains(name) || is_draft(name)) continue;
        const auto path = join_path(folder_, name);
        try {
            if (copies_.contains(name))
                save_copy(name, true);
            else if (!layout.hidden.at(path) && (layout.writable.at(path) || layout.held_if_new.contains(path)))
                copy_entry(inside_, real_, name, 0);
            else
                dropped.push_back(short_path(path, layout));
        } catch (const std::runtime_error& error) {
            lines += printable(fmt::format("cannot keep {}: {}", short_path(path, layout), error.what())) + '\n';
        }
    }
    if (dropped.empty()) return lines;
    const auto more = dropped.size() > 1 ? fmt::format(" and {} more", dropped.size() - 1) : "";
    const auto why = layout.writable.at(folder_)
                         ? "it is hidden or protected"
                         : "its folder is not writable; fix: --write " + path_word(folder_, layout);
    return lines + printable(fmt::format("did not keep {}{}: {}", dropped.front(), more, why));
}

}  // namespace postern::launcher
