#include "base/paths/shortened_path.hpp"

#include "base/paths/regions.hpp"

namespace postern {

std::string shortened_path(std::string_view path, std::string_view workspace, std::string_view home) {
    if (path == workspace) return ".";
    if (workspace != "/" && is_within(path, workspace)) return std::string(path.substr(workspace.size() + 1));
    if (home != "/" && is_within(path, home)) return '~' + std::string(path.substr(home.size()));
    return std::string(path);
}

}  // namespace postern
