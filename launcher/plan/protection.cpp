#include "launcher/plan/protection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "launcher/plan/default_paths.hpp"

namespace postern::launcher {
namespace {

class ProtectionPlanner {
public:
    ProtectionPlanner(const FileRequest& request, const Homes& homes, const std::set<std::string>& lifted,
                      Resolver& resolve, FileLayout& layout)
        : request_(request), homes_(homes), lifted_(lifted), resolve_(resolve), layout_(layout) {}

    void run(const GitPaths& git) {
        protect_settings(git);
        protect_own();
    }

private:
    Resolved locate(std::string_view path) { return resolve_(join_path(layout_.workspace, path)); }

    // Returns whether there was anything to protect it from.
    bool protect(const Resolved& found) {
        layout_.links.insert(found.links.begin(), found.links.end());
        if (!layout_.writable.at(found.path)) return false;
        layout_.writable.mark(found.path, false);
        return true;
    }

    void protect_or_hold(std::string_view path) {
        const auto found = locate(path);
        if (lifted_.contains(found.path)) return;
        if (found.exists())
            protect(found);
        else if (protect(found))
            layout_.held_if_new.insert(found.path);
    }

    void protect_if_present(std::string_view path) {
        if (const auto found = locate(path); found.exists() && !lifted_.contains(found.path)) protect(found);
    }

    // A settings file or a folder of hooks in an agent's folder may be a link to one that is kept elsewhere in the
    // workspace.
    void protect_agent_settings(const std::string& path) {
        protect_or_hold(path);
        const auto folder = locate(path);
        if (!folder.is_folder() || lifted_.contains(folder.path)) return;
        for (const auto& name : names_in_folder(folder.path))
            if (name.ends_with(".json") || name.ends_with(".toml") ||
                std::ranges::count(default_paths::agent_programs, name) > 0)
                protect_or_hold(join_path(folder.path, name));
    }

    void protect_settings(const GitPaths& git) {
        for (const auto& top : {layout_.workspace, git.top}) {
            if (top.empty() || top == layout_.home) continue;  // there the same names hold the agents' state
            for (const auto name : default_paths::agent_settings) protect_agent_settings(join_path(top, name));
            protect_if_present(join_path(top, default_paths::project_policy));
        }
        for (const auto& path : git.settings) protect_or_hold(path);
        for (const auto& path : git.pointers) protect_if_present(path);
        for (const auto& path : request_.protect) protect_or_hold(path.native());
    }

    void protect_own() {
        auto folders = homes_.expand(default_paths::own);
        const auto& in_use = request_.folders;
        folders.insert(folders.end(), {in_use.config.native(), in_use.state.native(), in_use.cache.native()});
        for (const auto& folder : folders) {
            const auto found = locate(folder);
            refuse_marks_within(found.path);
            layout_.own.insert(found.path);
            if (protect(found)) layout_.borrowed.emplace_back(found.path);
        }
        for (const auto& file : request_.own_files) {
            const auto found = locate(file.native());
            if (found.exists() && !found.is_file() && !found.is_folder()) continue;
            layout_.own.insert(found.path);
            protect(found);
        }
    }

    void refuse_marks_within(const std::string& own) const {
        for (const auto& [path, writable] : layout_.writable.marks())
            if (writable && is_within(path, own) && !layout_.caches.contains(path))
                throw Error(fmt::format("cannot make {} writable: {} is postern's own", path, own));
    }

    const FileRequest& request_;
    const Homes& homes_;
    const std::set<std::string>& lifted_;
    Resolver& resolve_;
    FileLayout& layout_;
};

}  // namespace

void plan_protection(const FileRequest& request, const GitPaths& git, const Homes& homes,
                     const std::set<std::string>& lifted, Resolver& resolve, FileLayout& layout) {
    ProtectionPlanner(request, homes, lifted, resolve, layout).run(git);
}

}  // namespace postern::launcher
