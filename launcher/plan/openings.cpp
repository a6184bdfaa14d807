#include "launcher/plan/openings.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "base/error.hpp"
#include "base/git_config.hpp"
#include "launcher/plan/caches.hpp"
#include "launcher/plan/closing.hpp"
#include "launcher/plan/default_paths.hpp"
#include "launcher/plan/listing.hpp"
#include "launcher/plan/programs.hpp"

namespace postern::launcher {
namespace {

// Such as ~/.secrets, ~/app/.env and ~/.config/tool/login.json, but not ~/data/input.json or ~/.hooks/run.py.
bool looks_like_settings(std::string_view path) {
    constexpr std::array endings{".json", ".toml", ".yaml", ".yml", ".ini", ".conf", ".cfg", ".properties", ".xml"};
    const auto name = path.substr(path.rfind('/') + 1);
    const bool has_settings_name = name.find('.') == std::string_view::npos ||
                                   std::ranges::any_of(endings, [&](auto ending) { return name.ends_with(ending); });
    return name.starts_with('.') || name.ends_with(".env") ||
           (has_settings_name && path.find("/.") != std::string_view::npos);
}

class OpeningPlanner {
public:
    OpeningPlanner(const FileRequest& request, const Homes& homes, Resolver& resolve, FileLayout& layout)
        : request_(&request),
          homes_(&homes),
          resolve_(&resolve),
          layout_(&layout),
          list_(homes, request.trusts_caller),
          opener_(layout, resolve) {}

    void run(const GitPaths& git) {
        close_homes(*request_, *homes_, *resolve_, *layout_);
        plan_caches(*request_, *homes_, list_, opener_, *layout_);
        open_workspace(git);
        open_named();
        open_presets_files();
        if (!layout_->hidden.at(layout_->home)) open_listed();
        open_programs(*request_, list_, opener_, *layout_);
        if (request_->trusts_caller) open_arguments();
        open_settings();
        cover_idle_programs();
        if (!request_->only_describe) make_places_for_caches(*layout_);
    }

private:
    Resolved locate(const std::filesystem::path& path) const {
        return (*resolve_)(join_path(layout_->workspace, path.native()));
    }

    bool holds_own_home(const std::string& path) const {
        return std::ranges::any_of(layout_->view.own_homes, [&](const auto& home) { return is_within(home, path); });
    }

    void open_unless_home(const Resolved& found, Opening why) const {
        if (holds_own_home(found.path))
            opener_.open_links(found);
        else
            opener_.open_exactly(found, why);
    }

    // A repository of dotfiles in the home folder does not open all of it.
    void open_workspace(const GitPaths& git) const {
        for (const auto& folder : {git.top, layout_->workspace, git.folder})
            if (!folder.empty()) open_unless_home(locate(folder), Opening::workspace);
        for (const auto& home : homes_->all()) opener_.open_links((*resolve_)(home));
        // The shell's name for the workspace may go through links.
        if (const char* logical = std::getenv("PWD"); logical && *logical == '/')
            if (const auto found = opener_.find(logical); found && found->path == layout_->workspace)
                opener_.open_links(*found);
    }

    void open_named() const {
        for (const auto* paths : {&request_->write, &request_->show, &request_->sockets})
            for (const auto& path : *paths) open_unless_home(locate(path), Opening::named);
        for (const auto& path : request_->state) open_unless_home(locate(path), Opening::preset);
        // The temporary folders, should one lie in a home.
        for (const auto& [path, writable] : layout_->writable.marks())
            if (writable && layout_->view.closed.at(path)) open_unless_home(locate(path), Opening::named);
    }

    void open_presets_files() const {
        for (const auto& path : request_->readable) opener_.open(path.native(), Opening::preset);
        // A dotfile manager links an agent's settings into its state folder. A link that a command leaves there is held
        // when its run ends, and until then it can lead to nothing of another name.
        const auto names = list_.words("linked into state");
        const auto is_listed = [&](const std::filesystem::path& path) {
            return std::ranges::count(names, path.filename().native()) > 0;
        };
        for (const auto& path : request_->protect) {
            if (!is_listed(path) || std::ranges::count(request_->state, path.parent_path()) == 0) continue;
            const auto folder = locate(path.parent_path()).path;
            std::error_code error;
            const auto target = std::filesystem::read_symlink(folder / path.filename(), error);
            const auto found = error ? std::nullopt : opener_.find(join_path(folder, target.native()));
            if (found && is_listed(found->path)) opener_.open(*found, Opening::preset);
        }
    }

    void open_listed() const {
        for (const auto& named : list_.paths("open"))
            if (const auto path = opener_.open(named, Opening::listed); path && !layout_->places.reach(*path))
                layout_->view.programs.insert(*path);
        for (auto folder = layout_->workspace; folder != "/";) {
            folder.resize(parent_of(folder).size());
            if (!layout_->view.closed.at(folder)) continue;
            for (const auto name : list_.words("above")) opener_.open(join_path(folder, name), Opening::listed);
        }
        // What a hidden folder leaves public, such as ~/.ssh/known_hosts.
        for (const auto& [path, hidden] : layout_->hidden.marks())
            if (!hidden && !layout_->view.caches.contains(path)) opener_.open(path, Opening::listed);
    }

    void cover_idle_programs() const {
        for (const auto& named : list_.paths("idle")) {
            if (layout_->sight(named) != Sight::real) continue;
            const auto found = opener_.find(named);
            const auto shims = join_path(parent_of(parent_of(named)), "shims");
            if (found && found->is_file() && layout_->sight(found->path) == Sight::real && !layout_->writable.at(shims))
                layout_->copies.push_back({.path = found->path, .content = "#!/bin/sh\n", .is_executable = true});
        }
    }

    void open_settings() {
        for (const auto& named : list_.paths("settings"))
            if (!layout_->hidden.at(layout_->home) || !is_within(named, layout_->home)) opener_.open_settings(named);
        for (const auto& named : homes_->expand(default_paths::git_user_settings))
            if (named.starts_with('/') && (request_->trusts_caller || named.ends_with("config")))
                open_git_settings(named);
        for (const auto& named : list_.paths("agent settings")) opener_.note_settings(named);
        for (const auto* folders : {&request_->show, &request_->write})
            for (const auto& folder : *folders) note_env_files(locate(folder).path);
        for (const auto& named : layout_->all_git_configs)  // CI systems put a token there
            opener_.note_settings(named);
    }

    // Those at the top of another project. The workspace's own are searched for.
    void note_env_files(const std::string& folder) const {
        if (is_within(folder, layout_->workspace)) return;
        for (const auto& [name, type] : list_folder(folder).entries) {
            const bool is_sample = name.ends_with("example") || name.ends_with("sample") || name.ends_with("template");
            if (type == EntryType::file && (name == ".env" || name.starts_with(".env.")) && !is_sample)
                opener_.note_settings(join_path(folder, name));
        }
    }

    // Only the user's own: a repository's settings may have come with a download.
    void open_git_settings(const std::string& named) {
        const auto found = opener_.find(named);
        opener_.open_settings(named);
        if (!found || !found->is_file() || !git_files_.insert(found->path).second || layout_->places.reach(found->path))
            return;
        const auto naming = list_.words("named by git");
        for (const auto& setting : parse_git_config(read_settings_file(found->path).value_or(""))) {
            const auto& value = setting.value;
            const auto path = value.starts_with("~/") ? layout_->home + value.substr(1) : value;
            if (setting.name == "include.path" || setting.name == "includeif.path")
                open_git_settings(join_path(parent_of(named), path));
            else if (path.starts_with('/') && std::ranges::count(naming, setting.name) > 0)
                opener_.open(path, Opening::listed);
        }
    }

    void open_arguments() const {
        for (const std::string_view word : request_->command) {
            const auto name = word.starts_with('-') ? word.substr(word.find('=') + 1) : word;
            if (name.empty() || name.size() >= PATH_MAX) continue;
            const auto named = join_path(layout_->workspace, name);
            const auto found = opener_.find(named);
            if (!found || !found->is_file() || layout_->sight(found->path) == Sight::real) continue;
            if (looks_like_settings(found->path))
                opener_.open_settings(named);
            else
                opener_.open(*found, Opening::argument);
        }
    }

    const FileRequest* request_;
    const Homes* homes_;
    Resolver* resolve_;
    FileLayout* layout_;
    HomeList list_;
    Opener opener_;
    std::set<std::string> git_files_;
};

}  // namespace

void plan_home_view(const FileRequest& request, const GitPaths& git, const Homes& homes, Resolver& resolve,
                    FileLayout& layout) {
    OpeningPlanner(request, homes, resolve, layout).run(git);
}

}  // namespace postern::launcher
