#include "policy/layers/path_search.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace postern::policy {
namespace {

// Another user's closed folder is closed to the command too. One of our own it could open again.
bool is_out_of_reach(const std::filesystem::path& folder) {
    struct stat status{};
    return ::stat(folder.c_str(), &status) == 0 && status.st_uid != ::geteuid() && ::access(folder.c_str(), X_OK) != 0;
}

std::filesystem::directory_iterator entries_in(const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::directory_iterator entries(folder, error);
    if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory &&
        !is_out_of_reach(folder))
        throw Error(fmt::format("cannot look in {}: {}", printable(folder.native()), error.message()));
    return entries;
}

// Whether the last names of `below` fit, as many as `pattern` has.
bool ends_in(const std::string& below, const std::string& pattern) {
    auto start = below.size();
    for (auto names = std::ranges::count(pattern, '/') + 1; names > 0; --names) {
        if (start == 0) return false;
        start = below.rfind('/', start - 1);
    }
    return ::fnmatch(pattern.c_str(), &below[start + 1], FNM_PATHNAME) == 0;
}

bool leads_further(const std::string& below, const std::string& pattern, SearchDepth depth) {
    if (depth == SearchDepth::any) return !below.ends_with("/.git") && !below.ends_with("/node_modules");
    for (auto slash = pattern.find('/'); slash != std::string::npos; slash = pattern.find('/', slash + 1))
        if (::fnmatch(pattern.substr(0, slash).c_str(), &below[1], FNM_PATHNAME) == 0) return true;
    return false;
}

}  // namespace

std::vector<std::filesystem::path> find_paths(const std::filesystem::path& folder, const std::string& pattern,
                                              SearchDepth depth) {
    std::vector<std::filesystem::path> found;
    std::vector<std::string> pending{""};  // below `folder`, with a slash in front of each name
    for (std::size_t seen = 0; !pending.empty();) {
        const auto parent = std::move(pending.back());
        pending.pop_back();
        for (const auto& entry : entries_in(folder.native() + parent)) {
            if (++seen > limits::entries_under_wildcard) {
                throw Error(fmt::format("{} holds over {} entries: look for '{}' in a smaller folder",
                                        printable(folder.native()), limits::entries_under_wildcard,
                                        printable(pattern)));
            }
            auto below = fmt::format("{}/{}", parent, entry.path().filename().native());
            std::error_code ignored;
            if (ends_in(below, pattern)) {
                found.push_back(entry.path().lexically_normal());
            } else if (leads_further(below, pattern, depth) && !entry.is_symlink(ignored) &&
                       entry.is_directory(ignored)) {
                pending.push_back(std::move(below));
            }
        }
    }
    std::ranges::sort(found);
    return found;
}

}  // namespace postern::policy
