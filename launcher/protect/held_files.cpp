#include "launcher/protect/held_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "launcher/plan/wording.hpp"

namespace postern::launcher {
namespace {

// The command may have shut the folder to keep its file in place.
bool reopen_folder(const Fd& folder) {
    struct stat status{};
    return errno == EACCES && ::fstat(folder.get(), &status) == 0 && S_ISDIR(status.st_mode) &&
           (status.st_mode & S_IRWXU) != S_IRWXU &&
           ::chmod(descriptor_path(folder.get()).c_str(), status.st_mode | S_IRWXU) == 0;
}

Fd open_entry(const Fd& folder, const std::string& name) {
    const auto open = [&] { return Fd(::openat(folder.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)); };
    Fd entry = open();
    return !entry && reopen_folder(folder) ? open() : std::move(entry);
}

struct ReachedEntry {
    Fd folder;
    std::string name;
    std::string path;
};

// Goes as far as the first link.
std::optional<ReachedEntry> reach_entry(const std::string& path) {
    Fd folder(::open("/", O_PATH | O_CLOEXEC));
    for (std::size_t start = 1;;) {
        const auto end = path.find('/', start);
        const auto name = path.substr(start, end - start);
        Fd entry = open_entry(folder, name);
        struct stat status{};
        if (!entry || ::fstat(entry.get(), &status) != 0) return std::nullopt;
        if (end == std::string::npos || S_ISLNK(status.st_mode))
            return ReachedEntry{std::move(folder), name, path.substr(0, end)};
        folder = std::move(entry);
        start = end + 1;
    }
}

std::string numbered_held_suffix(int attempt) {
    return attempt == 1 ? std::string(held_suffix) : fmt::format(".{}{}", attempt, held_suffix);
}

// Returns the suffix that it was given, or nothing, with errno set. An earlier held file is never overwritten.
std::optional<std::string> move_aside(const Fd& folder, const std::string& name) {
    for (int attempt = 1;; ++attempt) {
        auto suffix = numbered_held_suffix(attempt);
        if (open_entry(folder, name + suffix)) continue;
        const auto move = [&] {
            return ::renameat(folder.get(), name.c_str(), folder.get(), (name + suffix).c_str()) == 0;
        };
        if (move() || (reopen_folder(folder) && move())) return suffix;
        return std::nullopt;
    }
}

}  // namespace

std::optional<HeldFile> hold_file(const std::string& path, std::string_view why, const std::string& option,
                                  const FileLayout& layout) {
    const auto entry = reach_entry(path);
    if (!entry) return std::nullopt;
    const auto shown = short_path(entry->path, layout);
    const auto suffix = move_aside(entry->folder, entry->name);
    if (!suffix) {
        const auto cause = std::generic_category().message(errno);
        return HeldFile{entry->path,
                        fmt::format("the command made {}, which programs outside the fence act on, and it could not "
                                    "be held ({}): check it or remove it",
                                    shown, cause)};
    }
    return HeldFile{entry->path, fmt::format("held {0} as {0}{1}: {2}; rename it back, or allow it with {3}", shown,
                                             *suffix, why, write_option(option, layout))};
}

std::string write_held_file(const std::string& path, std::string_view content) {
    for (int attempt = 1;; ++attempt) {
        auto held = path + numbered_held_suffix(attempt);
        const Fd file = open_without_links(held, O_WRONLY | O_CREAT | O_EXCL, 0666);
        if (!file && errno == EEXIST) continue;
        if (!file) throw_errno("cannot write " + held);
        write_all(file.get(), content, held);
        return held;
    }
}

void reopen_folders(const std::string& path) {
    const auto entry = reach_entry(path);
    if (!entry || ::access(path.c_str(), R_OK | X_OK) == 0) return;
    const Fd last = open_entry(entry->folder, entry->name);
    errno = EACCES;
    reopen_folder(last);
}

std::string write_option(const std::string& path, const FileLayout& layout) {
    return "--write " + path_word(path, layout);
}

}  // namespace postern::launcher
