#include "launcher/protect/new_files.hpp"

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "launcher/protect/held_files.hpp"

namespace postern::launcher {
namespace {

constexpr std::string_view new_and_acted_on = "it is new, and programs outside the fence would act on it";

// git-lfs puts these into each repository that it meets. Only the words of their message differ between its releases.
bool is_stock_lfs_hook(const std::string& path, std::string_view text) {
    constexpr std::string_view start = "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { ";
    const auto name = path.substr(path.rfind('/') + 1);
    const auto end = "\"; exit 2; }\ngit lfs " + name + " \"$@\"\n";
    const auto quote = text.find('"');
    if (!text.starts_with(start) || !text.ends_with(end) || quote >= text.size() - end.size() ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") != std::string::npos)
        return false;
    const auto printer = text.substr(start.size(), quote - start.size());
    std::string words(text.substr(quote + 1, text.size() - end.size() - quote - 1));
    if (const auto gap = words.find(R"(\n" ")"); gap != std::string::npos) words.erase(gap + 2, 3);
    return (printer == "echo >&2 " || printer == "printf >&2 ") && !words.ends_with('\\') &&
           words.find_first_of("\"$`\n") == std::string::npos;
}

}  // namespace

NewFiles::NewFiles(Repository& repository) : repository_(&repository), removed_(repository.journal().removals()) {}

bool NewFiles::could_change(const std::string& path) const {
    const auto& paths = repository_->paths();
    if (paths.lifted.contains(path) || repository_->layout().links.contains(path)) return false;
    return repository_->was_writable(path) || is_within_any(path, removed_) || is_within(path, paths.cache_folder);
}

bool NewFiles::is_suspect(const std::string& path, Suspects suspects) const {
    struct stat status{};
    if (!could_change(path)) return false;
    if (::lstat(path.c_str(), &status) != 0) {
        if (errno == EACCES) throw_errno("cannot look at " + path);
        return false;
    }
    return suspects == Suspects::all || repository_->journal().changed_in_run(status);
}

void NewFiles::attempt(const std::string& path, const std::function<void()>& look) {
    for (const bool is_last : {false, true}) {
        try {
            look();
            return;
        } catch (const std::runtime_error& error) {
            resolve_ = {};
            if (!is_last)
                reopen_folders(path);
            else if (could_change(path))
                hold(path, std::string("it cannot be checked: ") + error.what(), path);
        }
    }
}

void NewFiles::hold(const std::string& path, std::string_view why, const std::string& option) {
    resolve_ = {};
    if (auto file = hold_file(path, why, option, repository_->layout())) held_.push_back(std::move(*file));
}

void NewFiles::hold(const std::string& path) {
    hold(path, new_and_acted_on, path);
}

void NewFiles::check(const std::string& path, const std::string& top, Suspects suspects) {
    attempt(path, [&] { check_root(path, {top, suspects}); });
}

// The folder may be older than its repository, with files of the user's in it.
void NewFiles::check_in_new_tree(const std::string& path, const std::string& top, History& fetched) {
    attempt(path, [&] { check_root(path, {top, Suspects::changed, false, &fetched}); });
}

void NewFiles::check_hooks(const std::string& path, const std::string& top, Suspects suspects) {
    if (!repository_->paths().allows_hooks) attempt(path, [&] { check_root(path, {top, suspects, true}); });
}

// Only the root or an entry of it is renamed. Deeper down, as among an agent's skills, any name would do.
void NewFiles::check_root(const std::string& path, Check check) {
    if (repository_->paths().lifted.contains(path)) return;
    const auto found = resolve_(path);
    for (const auto& link : found.links) {
        if (link_may_stay(link, check)) continue;
        hold(link);
        return;
    }
    if (!found.exists() || !could_change(found.path)) return;
    if (!found.is_folder()) {
        if (!may_stay(found.path, check, 0)) hold(found.path);
        return;
    }
    const auto names = names_in_folder(found.path);
    std::vector<std::string> unwanted;
    for (const auto& name : names)
        if (const auto entry = join_path(found.path, name); !is_exempt(entry, check) && !may_stay(entry, check, 0))
            unwanted.push_back(entry);
    if (unwanted.size() < names.size()) {
        for (const auto& entry : unwanted) hold(entry, new_and_acted_on, found.path);
    } else if (!names.empty() || (!check.is_hooks && is_suspect(found.path, check.suspects))) {
        hold(found.path);
    }
}

bool NewFiles::is_exempt(const std::string& path, const Check& check) const {
    const auto is_tree_list = [&](const std::string& name) { return path.ends_with('/' + name); };
    return path.ends_with(held_suffix) || (check.is_hooks && path.ends_with(".sample")) ||
           std::ranges::any_of(repository_->paths().tree_lists, is_tree_list);
}

bool NewFiles::may_stay(const std::string& path, Check& check, std::size_t depth) {
    if (!could_change(path)) return true;
    if (++check.files > limits::checked_new_files || depth > limits::checked_depth) return false;
    const auto status = std::filesystem::symlink_status(path);
    if (is_symlink(status)) {
        const auto target = Resolver()(path);
        const auto stays = [&](const std::string& link) { return link_may_stay(link, check); };
        return std::ranges::all_of(target.links, stays) &&
               (!target.exists() || may_stay(target.path, check, depth + 1));
    }
    if (!is_directory(status))
        return !is_suspect(path, check.suspects) || (is_regular_file(status) && file_may_stay(path, check));
    return std::ranges::all_of(names_in_folder(path),
                               [&](const auto& name) { return may_stay(join_path(path, name), check, depth + 1); });
}

bool NewFiles::is_known_version(const std::string& name, std::string_view content, const Check& check) {
    return (check.fetched && check.fetched->is_users(name, content)) ||
           repository_->owner_of(check.top).is_users_version(name, content);
}

bool NewFiles::link_may_stay(const std::string& path, const Check& check) {
    if (!is_suspect(path, check.suspects)) return true;
    return !check.top.empty() && is_within(path, check.top) &&
           is_known_version(name_in_tree(path, check.top), std::filesystem::read_symlink(path).native(), check);
}

// Through a second hard link, a later run could change it. Tools copy untracked settings into a new worktree.
bool NewFiles::file_may_stay(const std::string& path, const Check& check) {
    const auto content = std::filesystem::hard_link_count(path) == 1 ? read_settings_file(path) : std::nullopt;
    if (content && check.is_hooks && is_stock_lfs_hook(path, *content)) return true;
    if (!content || check.top.empty() || !is_within(path, check.top)) return false;
    const auto name = name_in_tree(path, check.top);
    const auto original = Resolver()(join_path(repository_->owner_of(check.top).top(), name));
    const bool is_protected = is_within_any(original.path, repository_->paths().read_only) && original.links.empty() &&
                              !could_change(original.path);
    return (is_protected && read_settings_file(original.path) == content) || is_known_version(name, *content, check);
}

}  // namespace postern::launcher
