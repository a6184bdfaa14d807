#include "launcher/plan/held_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/kernel_files.hpp"
#include "base/shell_words.hpp"
#include "launcher/plan/wording.hpp"

namespace postern::launcher {
namespace {

// The command may have shut the folder to keep its file in place.
bool reopen_folder(const Fd& folder) {
    struct stat status{};
    return errno == EACCES && ::fstat(folder.get(), &status) == 0 && (status.st_mode & S_IRWXU) != S_IRWXU &&
           ::chmod(descriptor_path(folder.get()).c_str(), status.st_mode | S_IRWXU) == 0;
}

Fd open_entry(const Fd& folder, const std::string& name) {
    const auto open = [&] { return Fd(::openat(folder.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)); };
    Fd entry = open();
    return !entry && reopen_folder(folder) ? open() : std::move(entry);
}

// Returns the suffix that it was given, or nothing, with errno set. An earlier held file is never overwritten.
std::optional<std::string> move_aside(const Fd& folder, const std::string& name) {
    for (int attempt = 1;; ++attempt) {
        auto suffix = attempt == 1 ? std::string(".postern-held") : fmt::format(".{}.postern-held", attempt);
        if (open_entry(folder, name + suffix)) continue;
        const auto move = [&] {
            return ::renameat(folder.get(), name.c_str(), folder.get(), (name + suffix).c_str()) == 0;
        };
        if (move() || (reopen_folder(folder) && move())) return suffix;
        return std::nullopt;
    }
}

HeldFile hold(const Fd& folder, const std::string& name, const std::string& path, const FileLayout& layout) {
    const auto shown = short_path(path, layout);
    const auto suffix = move_aside(folder, name);
    if (!suffix) {
        const auto cause = std::generic_category().message(errno);
        return {path, fmt::format("the command made {}, which programs outside the fence act on, and it could not "
                                  "be held ({}): check it or remove it",
                                  shown, cause)};
    }
    const auto option = shown.starts_with("~/") ? "~/" + shell_word(shown.substr(2)) : shell_word(shown);
    return {path, fmt::format("held {0} as {0}{1}: it is new, and programs outside the fence would act on it; "
                              "rename it back, or allow it with --write {2}",
                              shown, *suffix, option)};
}

}  // namespace

std::optional<HeldFile> hold_if_new(const std::string& path, const FileLayout& layout) {
    Fd folder(::open("/", O_PATH | O_CLOEXEC));
    for (std::size_t start = 1;;) {
        const auto end = path.find('/', start);
        const auto name = path.substr(start, end - start);
        Fd entry = open_entry(folder, name);
        struct stat status{};
        if (!entry || ::fstat(entry.get(), &status) != 0) return std::nullopt;
        if (end == std::string::npos || S_ISLNK(status.st_mode)) return hold(folder, name, path.substr(0, end), layout);
        folder = std::move(entry);
        start = end + 1;
    }
}

}  // namespace postern::launcher
