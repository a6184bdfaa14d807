#include "launcher/protect/new_repositories.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "launcher/git/config_edit.hpp"
#include "launcher/git/index.hpp"
#include "launcher/plan/clones.hpp"
#include "launcher/protect/clone.hpp"
#include "launcher/protect/held_files.hpp"

namespace postern::launcher {
namespace {

// As a new file, which cuts any hard link to the old one.
void write_new_config(const std::string& path, const std::string& text) {
    const Fd folder = open_without_links(std::string(parent_of(path)), O_PATH);
    const auto name = path.substr(path.rfind('/') + 1);
    if (::unlinkat(folder.get(), name.c_str(), 0) != 0 && errno != ENOENT) throw_errno("cannot replace " + path);
    const Fd file(checked(::openat(folder.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666),
                          "cannot write " + path));
    write_all(file.get(), text, path);
}

std::string why_config_is_held(std::vector<std::string> keys, bool widens_header) {
    constexpr std::size_t most_named = 5;
    if (keys.empty()) return "it is not in git's syntax";
    keys.resize(std::min(keys.size(), most_named));
    return printable(fmt::format("it sets {}, by which git outside the fence could {}", fmt::join(keys, ", "),
                                 widens_header ? "send your http.extraHeader to a new host" : "run a program"));
}

// A rebase's list may have commands, and a merge strategy with a slash is the path of a program.
bool continuing_runs_program(const std::string& path, std::string_view text) {
    if (!path.ends_with("todo")) return text.find('/') != std::string_view::npos;
    return std::ranges::any_of(split_list(text, '\n'),
                               [](std::string_view line) { return line.starts_with("exec") || line.starts_with('x'); });
}

std::vector<GitSetting> settings_in(const std::string& folder) {
    auto settings = parse_git_config(read_settings_file(folder + "/config").value_or(""));
    for (auto& setting : parse_git_config(read_settings_file(folder + "/config.worktree").value_or("")))
        settings.push_back(std::move(setting));
    return settings;
}

// Work waits in a queue, since a command decides how deep repositories nest.
class RepositoryCheck {
public:
    RepositoryCheck(Repository& repository, NewFiles& files) : repository_(&repository), files_(&files) {}

    std::set<std::string> run(const NotedPlaces& noted) {
        const auto& workspace = repository_->layout().workspace;
        for (const auto& top : {repository_->top(), workspace}) add_tree(top, Suspects::all);
        for (const auto& [folder, suspects] : noted) add_noted(folder, suspects);
        work();
        search(workspace);
        work();
        return std::move(checked_);
    }

private:
    void later(std::string path, std::function<void()> step) { steps_.emplace_back(std::move(path), std::move(step)); }

    void work() {
        for (; !steps_.empty(); steps_.pop_front()) files_->attempt(steps_.front().first, steps_.front().second);
    }

    // Whether this is news: the place has not been added yet, or only with fewer suspects.
    bool is_first(const std::string& place, Suspects suspects) {
        return !added_.contains({place, Suspects::all}) && added_.emplace(place, suspects).second;
    }

    void add_tree(const std::string& top, Suspects suspects) {
        if (is_first(top + "/.git/", suspects)) later(top + "/.git", [=, this] { check_tree(top, suspects); });
    }

    void add_folder(const std::string& folder, Suspects suspects, bool has_tree) {
        if (is_first(folder + (has_tree ? "/." : ""), suspects))
            later(folder, [=, this] { check_folder(folder, suspects, has_tree); });
    }

    void add_if_git_folder(const std::string& folder, Suspects suspects, bool has_tree) {
        Resolver resolve;
        if (is_git_folder(folder, resolve))
            add_folder(resolve(folder).path, has_changed(folder) ? suspects : Suspects::changed, has_tree);
    }

    // git takes a folder with HEAD, objects and refs for a bare repository, and reads its config.
    void add_noted(const std::string& folder, Suspects suspects) {
        add_tree(folder, suspects);
        later(folder + "/HEAD", [=, this] { add_if_git_folder(folder, suspects, false); });
    }

    bool has_changed(const std::string& folder) const {
        struct stat status{};
        return ::lstat(folder.c_str(), &status) != 0 || repository_->journal().changed_in_run(status);
    }

    // A pointer that the command made must lead to where the next run will look again.
    void check_tree(const std::string& top, Suspects suspects) {
        Resolver resolve;
        const auto entry = top + "/.git";
        const auto found = resolve(entry);
        if (!found.exists() && found.links.empty()) return;
        const auto folder = found.is_file() ? pointer_in(entry, "gitdir:", resolve) : found.path;
        if (folder != entry && !repository_->holds(folder) && files_->is_suspect(entry, suspects)) {
            files_->hold(entry);
            return;
        }
        if (folder.empty() || !resolve(folder).is_folder()) return;
        const auto common = common_folder(folder, resolve);
        // Nothing has been renamed to a folder that is unchanged, so what is old in it was never a command's.
        if (!has_changed(common) && common == folder && common != repository_->git_folder())
            suspects = Suspects::changed;
        for (const auto& each : {folder, common}) add_folder(each, suspects, true);
        later(entry, [=, this] { check_tree_files(top, folder, common, suspects); });
        later(folder + "/index", [=, this] { add_indexed(top, folder, common, suspects); });
    }

    void add_indexed(const std::string& top, const std::string& folder, const std::string& common, Suspects suspects) {
        struct stat status{};
        if (::stat((folder + "/index").c_str(), &status) != 0) return;
        try {
            for (const auto& name :
                 repositories_in_index(folder, ObjectFormat::of(common), repository_->paths().state_folder)) {
                const auto path = join_path(top, name);
                later(path, [=, this] {
                    if (const auto tree = Resolver()(path); tree.is_folder()) add_tree(tree.path, suspects);
                });
            }
        } catch (const Error&) {
            if (repository_->journal().changed_in_run(status)) throw;
        }
    }

    // What the config, which has been checked by now, makes git act on in the working tree.
    void check_tree_files(const std::string& top, const std::string& folder, const std::string& common,
                          Suspects suspects) {
        const auto& paths = repository_->paths();
        const bool is_ours = common == repository_->git_folder();
        auto hook_paths = is_ours ? paths.git.hook_paths : paths.git.user_hook_paths;
        auto settings = settings_in(common);
        if (folder != common) std::ranges::move(settings_in(folder), std::back_inserter(settings));
        for (const auto& setting : settings) {
            if (setting.name == "core.hookspath" && !setting.value.empty()) hook_paths.insert(setting.value);
            if (const auto remote = local_remote(setting))
                add_remote(join_path(top, *remote), is_ours && !paths.git.local_remotes.contains(*remote));
        }
        for (const auto& hook_path : hook_paths) {
            if (hook_path.starts_with('/') || hook_path.starts_with('~')) continue;
            const auto hooks = hook_folders(top, hook_path).front();
            if (Resolver()(hooks).path != top) files_->check_hooks(hooks, is_ours ? top : "", suspects);
            checked_.insert(hooks);
        }
        if (is_ours && top != repository_->top()) check_settings(top);
        const bool was_made = was_made_in_run(top + "/.git", repository_->journal());
        if (was_made && suspects == Suspects::all) note_commands_clone(top, paths.state_folder);
        const bool is_new = suspects == Suspects::all || was_made;
        if (!is_ours && is_new && repository_->holds(top)) check_new_settings(top, common);
    }

    // Those of a repository that was there at the start are covered, or on the list of what is held if new.
    void check_new_settings(const std::string& top, const std::string& git_folder) {
        const auto& layout = repository_->layout();
        if (top == layout.workspace || std::ranges::count(repository_->paths().git.trees, top, &WorkingTree::top) > 0)
            return;
        ObjectStore objects(git_folder, repository_->paths().state_folder, layout.places);
        History fetched(fetched_tips(top, git_folder, layout), objects);
        for (const auto& name : repository_->paths().names)
            files_->check_in_new_tree(join_path(top, name), top, fetched);
    }

    void check_settings(const std::string& top) {
        for (const auto& name : repository_->paths().names) {
            const auto path = join_path(top, name);
            if (checked_.insert(path).second) files_->check(path, top);
        }
    }

    // git tries each of these.
    void add_remote(const std::string& path, bool is_new) {
        const auto suspects = is_new ? Suspects::all : Suspects::changed;
        for (const auto& place : {path, path + ".git"}) {
            if (::access(place.c_str(), F_OK) != 0) continue;
            const auto found = Resolver()(place);
            if (found.is_folder()) add_noted(found.path, suspects);
            Resolver resolve;
            if (const auto folder = found.is_file() ? pointer_in(found.path, "gitdir:", resolve) : ""; !folder.empty())
                add_folder(folder, suspects, false);
        }
    }

    void check_folder(const std::string& folder, Suspects suspects, bool has_tree) {
        for (const auto* name : {"/config", "/config.worktree", "/commondir", "/hooks"}) checked_.insert(folder + name);
        Resolver resolve;
        resolve(folder + "/HEAD");  // throws if the command has shut the folder
        for (const auto& path : {folder + "/config", folder + "/config.worktree"})
            files_->attempt(path, [&] { check_config(path, suspects, has_tree); });
        files_->attempt(folder + "/commondir", [&] { check_commondir(folder, suspects); });
        files_->check_hooks(folder + "/hooks", "", suspects);
        for (const auto* name : {"/rebase-merge/git-rebase-todo", "/rebase-merge/strategy", "/sequencer/opts"})
            files_->attempt(folder + name, [&] { check_unfinished_work(folder + name); });
        later(folder + "/modules", [=, this] { add_modules(folder + "/modules", suspects, 0); });
        later(folder + "/worktrees", [=, this] { add_worktrees(folder + "/worktrees", suspects); });
    }

    void check_unfinished_work(const std::string& path) {
        if (::access(path.c_str(), F_OK) != 0 && errno == ENOENT) return;
        const auto found = Resolver()(path);
        const bool is_suspect = !found.links.empty() || files_->is_suspect(path, Suspects::changed);
        if (is_suspect && continuing_runs_program(path, read_settings_file(path).value_or("")))
            files_->hold(path, "git's --continue would run a program by it", path);
    }

    void check_commondir(const std::string& folder, Suspects suspects) {
        const auto path = folder + "/commondir";
        if (!files_->is_suspect(path, suspects)) return;
        Resolver resolve;
        const auto common = common_folder(folder, resolve);
        const bool is_plain = resolve(path).links.empty() && read_settings_file(path) == "../..\n" &&
                              std::filesystem::hard_link_count(path) == 1;
        if (common == folder || !is_plain)
            files_->hold(path);
        else
            add_folder(common, Suspects::changed, false);
    }

    void check_config(const std::string& path, Suspects suspects, bool has_tree) {
        if (!files_->is_suspect(path, suspects)) return;
        if (!is_regular_file(std::filesystem::symlink_status(path))) {
            files_->hold(path);
            return;
        }
        const auto text = read_settings_file(path).value_or("");
        const bool is_linked = std::filesystem::hard_link_count(path) > 1;
        if (!is_linked && repository_->journal().vouches(path, text)) return;
        GitConfig config(text);
        const auto rules = repository_->rules_for(std::string(parent_of(path)));
        std::vector<std::string> refused;
        for (const auto& setting : config.settings)
            if (!rules.allow(setting)) refused.push_back(setting.key);
        const bool widens_header = std::ranges::any_of(
            config.settings, [&](const auto& setting) { return rules.header.is_widened_by(setting); });
        const bool is_harmless = config.valid && refused.empty();
        std::erase_if(config.settings, [&](const auto& setting) { return !config.valid || !rules.allow(setting); });

        auto kept = is_harmless ? text : write_git_config(config.settings);
        if (has_tree) kept = with_fenced_remotes("", kept);
        if (!is_harmless) files_->hold(path, why_config_is_held(std::move(refused), widens_header), path);
        if (is_harmless ? kept != text || is_linked : !kept.empty()) write_new_config(path, kept);
    }

    // A submodule's name may hold slashes, so its git folder can lie at any depth.
    void add_modules(const std::string& list, Suspects suspects, std::size_t depth) {
        Resolver resolve;
        if (!resolve(list).links.empty()) files_->check(list, "", suspects);
        if (!resolve(list).links.empty()) return;
        for (const auto& name : names_in_folder(list)) {
            if (++modules_ > limits::searched_names || depth > limits::checked_depth) throw Error("it holds too much");
            const auto folder = join_path(list, name);
            if (name.ends_with(held_suffix)) continue;
            if (is_git_folder(folder, resolve) || resolve(folder + "/config").is_file())
                add_folder(resolve(folder).path, suspects, true);
            else
                add_modules(folder, suspects, depth + 1);
        }
    }

    void add_worktrees(const std::string& list, Suspects suspects) {
        Resolver resolve;
        for (const auto& name : names_in_folder(list)) {
            const auto folder = resolve(join_path(list, name));
            if (!folder.is_folder()) continue;
            add_folder(folder.path, suspects, true);
            const auto entry = pointer_in(folder.path + "/gitdir", "", resolve);
            // The command may have written the path of any tree of the user's there.
            if (entry.ends_with("/.git") && pointer_in(entry, "gitdir:", resolve) == folder.path)
                add_tree(std::string(parent_of(entry)), suspects);
        }
    }

    // Goes only into folders whose entries have changed.
    void search(const std::string& workspace) {
        auto names_left = has_changed(workspace) ? limits::searched_names : limits::searched_unchanged_names;
        for (std::deque<std::string> folders{workspace}; !folders.empty(); folders.pop_front()) {
            const auto folder = folders.front();
            std::error_code error;
            for (std::filesystem::directory_iterator entry(folder, error), end; entry != end && names_left > 0;
                 entry.increment(error), --names_left) {
                const auto& path = entry->path().native();
                if (path.ends_with("/.git") || path.ends_with("/HEAD")) add_noted(folder, Suspects::changed);
                if (path.ends_with("/.git") || entry->is_symlink(error) || !entry->is_directory(error)) continue;
                if (has_changed(path))
                    folders.push_back(path);
                else if (::access((path + "/.git").c_str(), F_OK) == 0)
                    add_tree(path, Suspects::changed);
            }
            if (folder == workspace) names_left = limits::searched_names;
        }
    }

    Repository* repository_;
    NewFiles* files_;
    std::deque<std::pair<std::string, std::function<void()>>> steps_;
    NotedPlaces added_;
    std::set<std::string> checked_;
    std::size_t modules_ = 0;
};

}  // namespace

std::set<std::string> check_repositories(Repository& repository, const NotedPlaces& noted, NewFiles& files) {
    return RepositoryCheck(repository, files).run(noted);
}

}  // namespace postern::launcher
