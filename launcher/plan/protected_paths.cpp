#include "launcher/plan/protected_paths.hpp"

#include <algorithm>

#include "base/paths/regions.hpp"

namespace postern::launcher {

std::vector<std::string> ProtectedPaths::movable() const {
    std::vector<std::string> paths;
    for (const auto& path : read_only) {
        const bool in_tree =
            std::ranges::any_of(git.trees, [&](const auto& tree) { return is_within(path, tree.top); });
        if (is_within_any(path, removable) || (in_tree && !is_within_any(path, git.git_folders))) paths.push_back(path);
    }
    return paths;
}

bool is_within_any(std::string_view path, const std::set<std::string>& folders) {
    for (; path.size() > 1; path = parent_of(path))
        if (folders.contains(std::string(path))) return true;
    return false;
}

}  // namespace postern::launcher
