#include "launcher/plan/git_paths.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/git_config.hpp"
#include "base/limits.hpp"
#include "base/paths/regions.hpp"
#include "base/text.hpp"
#include "launcher/git/harmless_settings.hpp"
#include "launcher/git/index.hpp"
#include "launcher/plan/clones.hpp"
#include "launcher/plan/default_paths.hpp"

namespace postern::launcher {
namespace {

class GitSurvey {
public:
    GitSurvey(std::string cache_folder, const Homes& homes, Resolver& resolve)
        : cache_folder_(std::move(cache_folder)), homes_(homes), resolve_(resolve) {}

    GitPaths run(const std::string& workspace) {
        for (const auto& file : homes_.expand(default_paths::git_user_settings))
            read_config(join_path(workspace, file), found_.user_hook_paths);
        const auto users = std::ssize(found_.configs);
        // Even where there is no repository yet: this one file would send git to another's hooks and config.
        found_.settings.push_back(join_path(workspace, ".git/commondir"));
        for (std::string top = workspace; top != "/" && !adopt(top);) top.resize(parent_of(top).size());
        add_clones(workspace);
        found_.own_configs.assign(found_.configs.begin() + users, found_.configs.end());
        return std::move(found_);
    }

    std::vector<std::string> configs_at(const std::string& top) {
        const auto entry = resolve_(top + "/.git");
        auto folder = entry.is_file() ? pointer_in(entry.path, "gitdir:", resolve_) : entry.path;
        if (!entry.exists()) folder = is_git_folder(top, resolve_) ? top : "";
        if (!folder.empty()) add_git_folder(common_folder(folder, resolve_), top);
        return std::move(found_.configs);
    }

private:
    // Deeper in a repository lie the clones that builds make and remove.
    void add_clones(const std::string& workspace) {
        const auto holds = [&](const std::string& home) { return is_within(resolve_(home).path, workspace); };
        if (std::ranges::any_of(homes_.all(), holds) || found_.git_folders.contains(workspace)) return;
        reached_.clear();
        // A command may have hidden one from the check at its end, so their remotes vouch for nothing.
        auto header = found_.header;
        auto local_remotes = found_.local_remotes;
        for (const auto& top : users_clones(workspace, found_.top.empty() ? 2 : 1, cache_folder_))
            add_working_tree(top);
        std::ranges::move(reached_, std::back_inserter(found_.trees));
        found_.header = std::move(header);
        found_.local_remotes = std::move(local_remotes);
    }

    // Returns whether the search upwards is over.
    bool adopt(const std::string& top) {
        const auto entry = top + "/.git";
        const auto resolved = resolve_(entry);
        if (!resolved.exists()) {
            if (!is_git_folder(top, resolve_)) return false;
            add_git_folder(top, top);  // a bare repository
            return true;
        }
        found_.top = top;
        const auto folder = add_working_tree(top);
        found_.named_folder = folder;
        if (resolved.links.empty() && !folder.empty() && (resolved.is_folder() || points_back(folder, top)))
            found_.folder = common_folder(folder, resolve_);
        if (!found_.folder.empty()) describe_repository(folder);
        return true;
    }

    void describe_repository(const std::string& own_folder) {
        found_.trees = {{found_.top, own_folder}};
        for (auto& tree : linked_)
            if (tree.git_folder != own_folder && parent_of(parent_of(tree.git_folder)) == found_.folder)
                found_.trees.push_back(std::move(tree));
        for (auto& tree : reached_)
            if (std::ranges::count(found_.trees, tree.top, &WorkingTree::top) == 0 && is_within(tree.top, found_.top))
                found_.trees.push_back(std::move(tree));
        found_.hook_paths = std::move(hook_paths_[found_.folder]);
    }

    std::string configured_tree(const std::string& folder) {
        std::string tree;
        for (const auto* name : {"/config", "/config.worktree"})
            for (const auto& setting : parse_git_config(read_settings_file(folder + name).value_or("")))
                if (setting.name == "core.worktree") tree = resolve_(join_path(folder, setting.value)).path;
        return tree;
    }

    // A command can write any .git file, but not the answer in a git folder that it has never been given.
    bool points_back(const std::string& folder, const std::string& top) {
        if (common_folder(folder, resolve_) != folder)
            return pointer_in(folder + "/gitdir", "", resolve_) == top + "/.git";
        return is_git_folder(folder, resolve_) && configured_tree(folder) == top;
    }

    // Returns its git folder, if it has one.
    std::string add_working_tree(const std::string& top) {
        const auto entry = top + "/.git";
        const auto resolved = resolve_(entry);
        if (resolved.is_file()) found_.pointers.push_back(entry);
        auto folder = resolved.is_folder() ? resolved.path : pointer_in(entry, "gitdir:", resolve_);
        if (folder.empty() || !is_new(top + "/.")) return folder;
        if (resolved.is_folder()) found_.pointers.push_back(entry + "/config");  // holds a .git that is a link in place
        reached_.push_back({top, folder, true});
        add_git_folder(folder, top);
        if (const auto common = common_folder(folder, resolve_); common != folder) add_git_folder(common, top);
        for (const auto& setting : parse_git_config(read_settings_file(top + "/.gitmodules").value_or("")))
            if (setting.name == "submodule.path") add_working_tree(resolve_(join_path(top, setting.value)).path);
        for (const auto& name : indexed_repositories(folder))
            if (const auto tree = resolve_(join_path(top, name)); resolve_(tree.path + "/.git").exists())
                add_working_tree(tree.path);
        return folder;
    }

    // git cannot use a damaged index either, and whatever a new one points to is checked at the end.
    std::vector<std::string> indexed_repositories(const std::string& folder) try {
        return repositories_in_index(folder, ObjectFormat::of(common_folder(folder, resolve_)), cache_folder_);
    } catch (const Error&) {
        return {};
    }

    void add_git_folder(const std::string& folder, const std::string& top) {
        auto hook_paths = found_.user_hook_paths;
        read_config(folder + "/config", hook_paths);
        read_config(folder + "/config.worktree", hook_paths);
        for (const auto& path : hook_paths)
            for (const auto& hooks : hook_folders(top, path)) add_hooks(hooks);
        if (!is_new(folder)) return;
        found_.git_folders.insert(folder);
        hook_paths_[folder] = std::move(hook_paths);
        for (const auto* name : {"config", "config.worktree", "commondir"})
            found_.settings.push_back(join_path(folder, name));
        add_hooks(folder + "/hooks");
        add_modules(folder + "/modules");
        for (const auto& name : names_in_folder(folder + "/worktrees")) {
            const auto linked = fmt::format("{}/worktrees/{}", folder, name);
            found_.pointers.push_back(linked + "/gitdir");
            const auto entry = pointer_in(linked + "/gitdir", "", resolve_);
            if (entry.ends_with("/.git") && resolve_(entry).is_file()) {
                found_.pointers.push_back(entry);
                if (pointer_in(entry, "gitdir:", resolve_) == linked)
                    linked_.push_back({std::string(parent_of(entry)), linked});
            }
            add_git_folder(linked, entry.empty() ? top : std::string(parent_of(entry)));
        }
    }

    // A submodule's name may hold slashes, so its git folder can lie at any depth.
    void add_modules(const std::string& list) {
        for (const auto& name : names_in_folder(list)) {
            const auto folder = resolve_(join_path(list, name));
            if (!folder.is_folder() || !folder.links.empty()) continue;
            if (!resolve_(folder.path + "/config").is_file()) {
                if (is_new(folder.path + '/')) add_modules(folder.path);
                continue;
            }
            const auto tree = configured_tree(folder.path);
            add_git_folder(folder.path, tree.empty() ? folder.path : tree);
            if (!tree.empty()) add_working_tree(tree);
        }
    }

    void add_hooks(const std::string& folder) {
        found_.hooks.push_back(folder);
        // A hook is often a link to a script in the working tree.
        const auto real = resolve_(folder).path;
        for (const auto& name : names_in_folder(real))
            if (!name.ends_with(".sample") && !resolve_(join_path(real, name)).links.empty())
                found_.settings.push_back(join_path(real, name));
    }

    std::string with_home(const std::string& path) const {
        return path.starts_with("~/") ? homes_.all().front() + path.substr(1) : path;
    }

    // Includes are followed whatever their condition: the command may be able to make it true.
    void read_config(const std::string& file, std::set<std::string>& hook_paths, int depth = 0) {
        constexpr int deepest_include = 10;  // as in git
        found_.configs.push_back(file);
        for (const auto& setting : parse_git_config(read_settings_file(file).value_or(""))) {
            const auto& name = setting.name;
            const auto& value = setting.value;
            if (value.empty()) continue;
            found_.header.note(setting);
            if (auto remote = local_remote(setting)) found_.local_remotes.insert(std::move(*remote));
            if (name == "core.hookspath") hook_paths.insert(with_home(value));
            if ((name != "include.path" && name != "includeif.path") || depth == deepest_include) continue;
            const auto included = join_path(parent_of(file), with_home(value));
            count_entry();
            found_.settings.push_back(included);
            read_config(included, hook_paths, depth + 1);
        }
    }

    bool is_new(const std::string& path) {
        const bool added = visited_.insert(path).second;
        if (added) count_entry();
        return added;
    }

    void count_entry() {
        if (++entries_ > limits::git_entries)
            throw Error(fmt::format("this repository has more than {} submodules, worktrees and included settings",
                                    limits::git_entries));
    }

    std::string cache_folder_;
    const Homes& homes_;
    Resolver& resolve_;
    GitPaths found_;
    std::vector<WorkingTree> linked_;
    std::vector<WorkingTree> reached_;
    std::map<std::string, std::set<std::string>> hook_paths_;  // by git folder
    std::set<std::string> visited_;
    std::size_t entries_ = 0;
};

}  // namespace

GitPaths find_git_paths(const std::string& workspace, const std::string& cache_folder, const Homes& homes,
                        Resolver& resolve) {
    return GitSurvey(cache_folder, homes, resolve).run(workspace);
}

std::vector<std::string> configs_of_repository(const std::string& top, const std::string& cache_folder,
                                               const Homes& homes, Resolver& resolve) {
    return GitSurvey(cache_folder, homes, resolve).configs_at(top);
}

bool is_git_folder(const std::string& folder, Resolver& resolve) {
    const auto has = [&](const char* name) {
        const auto found = resolve(folder + name);
        return found.exists() || found.path != resolve(folder).path + name;  // HEAD may be a link to nothing
    };
    return has("/HEAD") && (has("/objects") || has("/commondir"));
}

// Goes by where the folder lies and not by its commondir file, which could name any repository.
std::string common_folder(const std::string& folder, Resolver& resolve) {
    const auto list = parent_of(folder);
    const std::string above(parent_of(list));
    const bool linked = list.ends_with("/worktrees") && resolve(folder + "/gitdir").is_file();
    return linked && is_git_folder(above, resolve) ? above : folder;
}

// husky's hooks in .husky/_ only run the scripts one folder up.
std::vector<std::string> hook_folders(const std::string& top, const std::string& hook_path) {
    auto folder = join_path(top, hook_path);
    if (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
    if (folder.ends_with("/.husky/_")) return {std::string(parent_of(folder)), folder};
    return {folder};
}

}  // namespace postern::launcher
