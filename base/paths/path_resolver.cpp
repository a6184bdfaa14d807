#include "base/paths/path_resolver.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/handle.hpp"
#include "base/limits.hpp"
#include "base/paths/regions.hpp"

namespace postern {
namespace {

// Call after a failure. A command could shut a folder so that the next run misses what it holds, and open it then.
// Nor may a lack of descriptors or memory pass for a missing file.
void insist_on_access(const std::string& path) {
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) throw_errno("cannot look into " + path);
    struct stat status{};
    if (errno == EACCES && ::stat(path.c_str(), &status) == 0 && status.st_uid == ::geteuid())
        throw Error(fmt::format("cannot look into {} for what must be protected: allow it with chmod u+rX", path));
}

}  // namespace

std::optional<int> Resolved::descriptor() const {
    if (links.empty() || parent_of(links.back()) != fmt::format("/proc/{}/fd", ::getpid())) return std::nullopt;
    return std::stoi(links.back().substr(links.back().rfind('/') + 1));
}

const Resolver::Entry& Resolver::look(const std::string& path) {
    if (const auto found = seen_.find(path); found != seen_.end()) return found->second;
    Entry entry;
    struct stat status{};
    if (::lstat(path.c_str(), &status) == 0)
        entry.mode = status.st_mode;
    else
        insist_on_access(std::string(parent_of(path)));
    if (S_ISLNK(entry.mode)) entry.target = std::filesystem::read_symlink(path);
    return seen_.emplace(path, std::move(entry)).first->second;
}

void Resolver::walk(std::string_view path, Resolved& result) {
    if (path.starts_with('/')) result.path = "/";
    result.mode = S_IFDIR;
    while (!path.empty()) {
        const auto name = path.substr(0, path.find('/'));
        path.remove_prefix(std::min(name.size() + 1, path.size()));
        if (name.empty() || name == ".") continue;
        const bool in_folder = result.is_folder();
        if (name == "..")
            result.path.resize(parent_of(result.path).size());
        else
            result.path.append(result.path == "/" ? "" : "/").append(name);
        result.mode = in_folder || name == ".." ? look(result.path).mode : 0;
        if (!S_ISLNK(result.mode)) continue;
        if (result.links.size() == limits::links_in_path)
            throw Error(fmt::format("{} is part of a loop of links: remove it", result.path));
        result.links.push_back(result.path);
        result.path.resize(parent_of(result.path).size());
        walk(look(result.links.back()).target, result);
    }
}

Resolved Resolver::operator()(std::string_view path) {
    Resolved result{"/"};
    result.path.reserve(path.size());
    walk(path, result);
    return result;
}

std::optional<std::string> read_settings_file(const std::string& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    const Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (file) return read_all(file.get(), limits::settings_file, path);
    insist_on_access(path);
    return std::nullopt;
}

std::vector<std::string> names_in_folder(const std::string& path) {
    std::vector<std::string> names;
    const Handle<DIR, ::closedir> folder(::opendir(path.c_str()));
    if (!folder) {
        insist_on_access(path);
        return names;
    }
    for (errno = 0; const dirent* entry = ::readdir(folder.get()); errno = 0)
        if (const std::string_view name = entry->d_name; name != "." && name != "..") names.emplace_back(name);
    if (errno != 0) throw_errno("cannot list " + path);
    return names;
}

}  // namespace postern
