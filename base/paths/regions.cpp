#include "base/paths/regions.hpp"

#include <algorithm>

namespace postern {

bool is_within(std::string_view path, std::string_view folder) {
    return path.starts_with(folder) && (folder == "/" || path.size() == folder.size() || path[folder.size()] == '/');
}

std::string_view parent_of(std::string_view path) {
    return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

std::string join_path(std::string_view folder, std::string_view path) {
    if (path.starts_with('/')) return std::string(path);
    std::string joined(folder);
    if (!joined.ends_with('/')) joined += '/';
    return joined += path;
}

bool Regions::at(std::string_view path) const {
    for (;; path = parent_of(path)) {
        if (const auto found = marks_.find(path); found != marks_.end()) return found->second;
        if (path.size() <= 1) return false;
    }
}

}  // namespace postern
