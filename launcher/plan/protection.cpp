#include "launcher/plan/protection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "launcher/git/lists.hpp"
#include "launcher/plan/default_paths.hpp"

namespace postern::launcher {
namespace {

class ProtectionPlanner {
public:
    ProtectionPlanner(const FileRequest& request, const Homes& homes, Resolver& resolve, FileLayout& layout)
        : request_(request), homes_(homes), resolve_(resolve), layout_(layout) {}

    void run(const GitPaths& git) {
        protect_settings(git);
        protect_own();
        for (const auto& file : request_.own_files) paths().own_files.insert(locate(file.native()).path);
    }

private:
    Resolved locate(std::string_view path) { return resolve_(join_path(layout_.workspace, path)); }

    ProtectedPaths& paths() { return layout_.protection; }

    // Returns whether there was anything to protect it from.
    bool protect(const Resolved& found) {
        layout_.links.insert(found.links.begin(), found.links.end());
        if (!layout_.writable.at(found.path)) return false;
        layout_.writable.mark(found.path, false);
        return true;
    }

    void protect_or_hold(std::string_view path) {
        const auto found = locate(path);
        if (paths().lifted.contains(found.path) || !protect(found)) return;
        (found.exists() ? paths().read_only : layout_.held_if_new).insert(found.path);
    }

    void protect_if_present(std::string_view path) {
        if (locate(path).exists()) protect_or_hold(path);
    }

    // A settings file or a folder of hooks in an agent's folder may be a link to one that is kept elsewhere in the
    // workspace.
    void protect_with_entries(const std::string& path) {
        protect_or_hold(path);
        const auto folder = locate(path);
        if (!folder.is_folder() || paths().lifted.contains(folder.path)) return;
        for (const auto& name : names_in_folder(folder.path))
            if (name.ends_with(".json") || name.ends_with(".toml") ||
                std::ranges::count(default_paths::agent_programs, name) > 0)
                protect_or_hold(join_path(folder.path, name));
    }

    std::string text_of_hooks() {
        std::string text;
        for (const auto& folder : paths().git.hooks)
            for (const auto& name : names_in_folder(folder)) {
                if (name.ends_with(".sample")) continue;
                std::string start(limits::hook_start_bytes, '\0');
                const auto hook = resolve_(join_path(folder, name));
                if (hook.is_file()) std::ifstream(hook.path).read(start.data(), std::ssize(start));
                text += start;
            }
        return text;
    }

    void choose_names() {
        const auto is_lifted = [&](const std::string& path) { return paths().lifted.contains(locate(path).path); };
        paths().allows_hooks = is_lifted(".git/hooks") || std::ranges::any_of(paths().git.hooks, is_lifted);
        const auto hooks = paths().allows_hooks ? "" : text_of_hooks();
        for (const auto& [name, condition] : protected_files()) {
            if (condition == "TREES")
                paths().tree_lists.emplace_back(name);
            else if (hooks.find(condition) != std::string::npos)
                paths().names.emplace_back(name);
        }
    }

    // Each `npm install` has husky write .husky/_ again, and fails if it cannot.
    void protect_hooks(const std::string& path) {
        protect_or_hold(path);
        const auto found = locate(path);
        if (!found.is_folder() || !found.path.ends_with("/.husky/_") ||
            !paths().read_only.contains(std::string(parent_of(found.path))))
            return;
        paths().generated.insert(found.path);
        layout_.scratch.insert(found.path);
    }

    void protect_tree(const std::string& top) {
        if (top.empty() || top == layout_.home) return;  // there the same names hold the agents' state
        for (const auto& name : paths().names) protect_with_entries(join_path(top, name));
        if (const auto policy = locate(join_path(top, default_paths::project_policy)); policy.exists()) {
            protect_or_hold(join_path(top, default_paths::project_policy));
            paths().own_files.insert(policy.path);
        }
    }

    // Such as .claude/worktrees. Only what exists can be mounted.
    void open_tree_list(const std::string& path) {
        const auto found = locate(path);
        const bool can_open = found.links.empty() && (found.is_folder() || !found.exists());
        if (!can_open || !paths().read_only.contains(std::string(parent_of(path))) || request_.only_describe ||
            !locate(parent_of(path)).is_folder())
            return;
        layout_.borrowed.emplace_back(path);
        layout_.writable.mark(path, true);
        resolve_ = {};  // it has seen the folder missing
    }

    // Before those of the workspace, since a worktree may lie in an agent's folder there.
    void protect_other_trees(const GitPaths& git) {
        for (const auto& tree : git.trees) {
            if (is_within(layout_.workspace, tree.top) || !layout_.writable.at(tree.top)) continue;
            protect_tree(tree.top);
            // A submodule's git folder outlives its working tree.
            if (!is_within(tree.git_folder, tree.top)) paths().removable.insert(tree.top);
            if (!tree.is_nested) paths().removable.insert(tree.git_folder);
        }
        for (const auto& pointer : git.pointers)
            if (pointer.ends_with("/.git") && !is_within(layout_.workspace, parent_of(pointer)))
                paths().removable.insert(pointer);
        // What is left of a worktree that is gone.
        for (const auto& folder : git.git_folders)
            if (parent_of(folder) == git.folder + "/worktrees" && folder != git.named_folder &&
                !locate(pointer_in(folder + "/gitdir", "", resolve_)).exists())
                paths().removable.insert(folder);
    }

    void protect_settings(const GitPaths& git) {
        choose_names();
        protect_other_trees(git);
        for (const auto& path : git.pointers) protect_if_present(path);
        if (!paths().allows_hooks)
            for (const auto& path : git.hooks) protect_hooks(path);
        for (const auto& path : git.settings) protect_or_hold(path);
        for (const auto& top : std::set{layout_.workspace, git.top}) {
            protect_tree(top);
            for (const auto& name : paths().tree_lists) open_tree_list(join_path(top, name));
        }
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
    Resolver& resolve_;
    FileLayout& layout_;
};

}  // namespace

void plan_protection(const FileRequest& request, const GitPaths& git, const Homes& homes,
                     const std::set<std::string>& lifted, Resolver& resolve, FileLayout& layout) {
    layout.protection.git = git;
    layout.protection.lifted = lifted;
    layout.protection.cache_folder = resolve(request.folders.cache.native()).path;
    ProtectionPlanner(request, homes, resolve, layout).run(git);
}

}  // namespace postern::launcher
