#include "launcher/plan/layout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/paths/private_folder.hpp"
#include "base/paths/temporary_folders.hpp"
#include "launcher/plan/default_paths.hpp"
#include "launcher/plan/git_paths.hpp"
#include "launcher/plan/hiding.hpp"
#include "launcher/plan/homes.hpp"
#include "launcher/plan/openings.hpp"
#include "launcher/plan/protection.hpp"
#include "launcher/plan/ssh_settings.hpp"

namespace postern::launcher {
namespace {

// Marks what is writable. Where two marks meet on one path, the later step wins.
class WritePlanner {
public:
    WritePlanner(const FileRequest& request, const Homes& homes, Resolver& resolve, FileLayout& layout)
        : request_(request), homes_(homes), resolve_(resolve), layout_(layout) {}

    void run(const GitPaths& git) {
        open_scope(git);
        for (const auto& folder : request_.state) open_state(folder);
        for (const auto& path : request_.write) open_named(path);
        plan_protection(request_, git, homes_, lifted_, resolve_, layout_);
        for (const auto& folder : request_.scratch) add_scratch(folder);
        for (const auto& path : lifted_)
            if (!resolve_(path).exists() && !layout_.writable.above(path) && !layout_.missing.contains(path))
                throw Error(fmt::format("cannot make {} writable: it does not exist; create it first", path));
        std::erase_if(layout_.missing, [&](const auto& path) { return layout_.writable.at(path); });
        if (request_.scope == WriteScope::workspace && !git.named_folder.empty() && git.folder.empty() &&
            !layout_.writable.at(git.named_folder))
            layout_.untrusted_git_entry = git.top + "/.git";
    }

private:
    Resolved locate(std::string_view path) { return resolve_(join_path(layout_.workspace, path)); }

    void open(const std::string& path) {
        layout_.writable.mark(path, true);
        if (!is_within(path, layout_.workspace) || layout_.scope == WriteScope::temporary_folders)
            layout_.named_writable.push_back(path);
    }

    void open_scope(const GitPaths& git) {
        auto& writable = layout_.writable;
        writable = temporary_regions(resolve_, layout_.home);
        writable.mark("/sys", false);  // root owns the kernel's settings even without capabilities
        if (request_.scope == WriteScope::everything) {
            writable.mark("/", true);
            writable.mark("/dev", false);
            writable.mark("/proc", false);
            writable.mark(layout_.home, true);
        } else if (request_.scope == WriteScope::workspace) {
            refuse_unfit_workspace();
            writable.mark(layout_.workspace, true);
            if (!git.folder.empty()) open(git.folder);
        } else {
            for (const auto& kept : {layout_.workspace, git.folder})
                if (!kept.empty() && !writable.marks().contains(kept)) writable.mark(kept, false);
        }
    }

    void refuse_unfit_workspace() {
        constexpr std::string_view cure = "change to a project's folder, or use --mode read-only or --mode full-access";
        for (const auto* kernels : {"/dev", "/proc", "/sys"})
            if (is_within(layout_.workspace, kernels) && !is_within(layout_.workspace, "/dev/shm"))
                throw Error(fmt::format("cannot make {} writable: it is the kernel's\n{}", layout_.workspace, cure));
        for (const auto& home : homes_.all())
            if (is_within(resolve_(home).path, layout_.workspace))
                throw Error(fmt::format("{} is too much to make writable: it {} your home folder\n{}",
                                        layout_.workspace, layout_.workspace == resolve_(home).path ? "is" : "holds",
                                        cure));
    }

    void open_state(const std::filesystem::path& folder) {
        const auto path = layout_.places.resolve_unless_redirected(folder).native();
        if (!request_.only_describe) make_private_folder(path);
        resolve_ = {};  // it may have seen these folders missing
        const auto cache = resolve_(request_.folders.cache.native()).path;
        if (path != cache && is_within(path, cache)) {
            layout_.writable.mark(path, true);
            layout_.caches.insert(path);
        } else {
            open(path);
        }
    }

    void open_named(const std::filesystem::path& named) {
        if (std::ranges::find(default_paths::devices, named.native()) != default_paths::devices.end() ||
            named.native().starts_with("/dev/std"))
            return;
        const auto found = resolve_(layout_.places.resolve_unless_redirected(named).native());
        if (found.path == "/dev" || is_within(found.path, "/dev/pts") || is_within(found.path, "/proc"))
            throw Error(fmt::format("cannot make {} writable: the fence has its own", found.path));
        if (is_within(found.path, "/dev") && !is_within(found.path, "/dev/shm")) layout_.devices.insert(found.path);
        lifted_.insert(found.path);
        if (!found.exists() && std::ranges::count(request_.optional, named) > 0)
            layout_.missing.insert(found.path);
        else
            open(found.path);
    }

    void add_scratch(const std::filesystem::path& folder) {
        const auto path = layout_.places.resolve_unless_redirected(folder).native();
        if (layout_.writable.at(path) && !lifted_.contains(path)) layout_.scratch.insert(path);
    }

    const FileRequest& request_;
    const Homes& homes_;
    Resolver& resolve_;
    FileLayout& layout_;
    std::set<std::string> lifted_;
};

void add_sockets(const FileRequest& request, Resolver& resolve, FileLayout& layout) {
    for (const auto& named : request.sockets) {
        const auto found = resolve(layout.places.resolve_unless_redirected(named).native());
        if (!S_ISSOCK(found.mode) && !found.is_folder())
            throw Error(fmt::format("cannot allow the socket {}: {}", found.path,
                                    found.exists() ? "it is not a socket" : "it does not exist"));
        if (layout.hidden.at(found.path))
            throw Error(fmt::format("cannot allow the socket {0}: it is hidden; add --show {0}", found.path));
        layout.sockets.insert(found.path);
    }
}

}  // namespace

FileLayout decide_layout(const FileRequest& request) {
    Resolver resolve;
    const Homes homes(request.folders.home);
    const auto workspace = resolve(request.workspace.native()).path;
    const auto notes = (request.folders.state / "git").native();
    const auto git = find_git_paths(workspace, notes, homes, resolve);

    FileLayout layout(request.places());
    layout.protection.state_folder = notes;
    layout.scope = request.scope;
    layout.workspace = workspace;
    if (!git.folder.empty()) layout.git_config = git.folder + "/config";
    if (!git.folder.empty()) layout.git_top = git.top;
    layout.all_git_configs = git.configs;
    layout.home = resolve(request.folders.home.native()).path;

    WritePlanner(request, homes, resolve, layout).run(git);
    plan_hiding(request, homes, resolve, layout);
    add_sockets(request, resolve, layout);
    plan_home_view(request, git, homes, resolve, layout);
    open_ssh_settings(layout);
    return layout;
}

}  // namespace postern::launcher
