#include "launcher/plan/homes.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/text.hpp"

namespace postern::launcher {
namespace {

struct MovableFolder {
    std::string_view usual;
    const char* variable;
};

constexpr std::array movable_folders{MovableFolder{"~/.config/", "XDG_CONFIG_HOME"},
                                     MovableFolder{"~/.local/share/", "XDG_DATA_HOME"},
                                     MovableFolder{"~/.cache/", "XDG_CACHE_HOME"}};

// KUBECONFIG is a list.
void add_from_variable(const char* variable, std::string_view rest, std::vector<std::string>& paths) {
    const char* value = std::getenv(variable);
    for (const auto start : split_list(value ? value : "", ':')) paths.push_back(std::string(start) += rest);
}

}  // namespace

Homes::Homes(std::string home) : homes_{std::move(home)} {
    const passwd* account = ::getpwuid(::geteuid());
    if (account && *account->pw_dir == '/' && account->pw_dir != homes_.front() && ::access(account->pw_dir, X_OK) == 0)
        homes_.emplace_back(account->pw_dir);
}

std::vector<std::string> Homes::expand(std::span<const std::string_view> entries) const {
    std::vector<std::string> paths;
    for (const auto entry : entries) {
        const auto first = entry.substr(0, entry.find('/'));
        const auto rest = entry.substr(first.size());
        if (first.empty()) paths.emplace_back(entry);
        if (first.starts_with('$')) add_from_variable(std::string(first.substr(1)).c_str(), rest, paths);
        if (first != "~") continue;
        for (const auto& home : homes_) paths.push_back(std::string(home) += rest);
        for (const auto& [usual, variable] : movable_folders)
            if (entry.starts_with(usual)) add_from_variable(variable, entry.substr(usual.size() - 1), paths);
    }
    return paths;
}

}  // namespace postern::launcher
