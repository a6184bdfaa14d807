#include "launcher/protect/checkouts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/shell_words.hpp"
#include "launcher/git/index.hpp"
#include "launcher/plan/wording.hpp"
#include "launcher/protect/held_files.hpp"

namespace postern::launcher {
namespace {

// Throws with errno set, which git is then given.
struct TreeEntry {
    explicit TreeEntry(const std::string& path)
        : folder(open_without_links(std::string(parent_of(path)), O_PATH)), name(path.substr(path.rfind('/') + 1)) {
        if (!folder) throw_errno("cannot reach " + path);
    }

    Fd folder;
    std::string name;
};

mode_t type_at(const std::string& path) {
    struct stat status{};
    return ::lstat(path.c_str(), &status) == 0 ? status.st_mode & S_IFMT : 0;
}

Fd open_tree_file(const std::string& path, int flags, struct stat& status) {
    Fd file = open_without_links(path, flags | O_NONBLOCK | O_NOCTTY);
    if (!file || ::fstat(file.get(), &status) != 0) throw_errno("cannot open " + path);
    if (!S_ISREG(status.st_mode)) throw Error(path + " is not a regular file");
    return file;
}

std::string tree_file_content(const std::string& path, struct stat& status) {
    return read_all(open_tree_file(path, O_RDONLY, status).get(), limits::settings_file, path);
}

void write_tree_file(const std::string& path, const std::string& content, unsigned mode) {
    const bool is_program = (mode & S_IXUSR) != 0;
    if (const Fd made = open_without_links(path, O_WRONLY | O_CREAT | O_EXCL, is_program ? 0777 : 0666)) {
        write_all(made.get(), content, path);
        return;
    }
    struct stat status{};
    const Fd file = open_tree_file(path, O_WRONLY, status);
    overwrite(file, content, path);
    if (is_program == ((status.st_mode & S_IXUSR) != 0)) return;
    const auto plain = status.st_mode & 0666U;
    checked(::fchmod(file.get(), is_program ? plain | (plain & 0444U) >> 2U : plain), "cannot change " + path);
}

bool has_conflict_markers(std::string_view text) {
    return (text.starts_with("<<<<<<<") || text.find("\n<<<<<<<") != std::string_view::npos) &&
           text.find("\n>>>>>>>") != std::string_view::npos;
}

// Takes the index's lock as git does.
void stop_assuming_unchanged(const std::string& path, ObjectFormat format, const std::string& name) {
    const TreeEntry entry(path);
    const auto lock_name = entry.name + ".lock";
    const int folder = entry.folder.get();
    const Fd lock(checked(::openat(folder, lock_name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666),
                          "cannot lock " + path));
    try {
        struct stat status{};
        auto index = read_all(open_tree_file(path, O_RDONLY, status).get(), limits::git_index_bytes, path);
        assume_unchanged(index, format, {name}, false);
        write_all(lock.get(), index, path);
        // git tells by the index's time which entries it cannot trust.
        const std::array<timespec, 2> times{status.st_atim, status.st_mtim};
        checked(::futimens(lock.get(), times.data()), "cannot change " + path);
        checked(::renameat(folder, lock_name.c_str(), folder, entry.name.c_str()), "cannot replace " + path);
    } catch (const Error&) {
        checked(::unlinkat(folder, lock_name.c_str(), 0), "cannot unlock " + path);
        throw;
    }
}

}  // namespace

Checkouts::Checkouts(Repository& repository, OpenCopy open_copy)
    : repository_(&repository), open_copy_(std::move(open_copy)) {
    for (auto& path : repository.paths().movable()) movable_.insert(std::move(path));
}

// A file of which the command has a copy is left alone, since git would drop the real one's credentials.
bool Checkouts::is_guarded(const std::string& path) const {
    return is_within_any(path, movable_) && !repository_->was_writable(path) &&
           repository_->layout().sight(path) == Sight::real && !open_copy_(path);
}

// git has the index locked while it checks files out. `git clean` and a plain `git apply` do not.
const WorkingTree* Checkouts::tree_in_checkout(const std::string& path) const {
    const WorkingTree* nearest = nullptr;
    for (const auto& tree : repository_->paths().git.trees)
        if (is_within(path, tree.top) && (!nearest || is_within(tree.top, nearest->top))) nearest = &tree;
    const bool applies = nearest && is_guarded(path) && !is_within_any(path, repository_->paths().git.git_folders);
    return applies && type_at(nearest->git_folder + "/index.lock") != 0 ? nearest : nullptr;
}

GitAnswer Checkouts::remove_file(const std::string& path, bool is_by_name) {
    if (!is_guarded(path)) return {};
    if (type_at(path) == 0) {
        kept_.erase(path);
        return {true, ENOENT};
    }
    const auto& paths = repository_->paths();
    const auto* tree = tree_in_checkout(path);
    if (!tree || paths.removable.contains(path)) {
        if (!is_within_any(path, paths.removable) || is_within_any(path, paths.own_files)) return {};
        remove_entry(path, 0);
        return {true};
    }
    struct stat status{};
    if (is_by_name || type_at(path) != S_IFREG ||
        !repository_->owner_of(tree->top).history().is_tracked(name_in_tree(path, tree->top),
                                                               tree_file_content(path, status)))
        return {};
    removals_[path] = tree;
    return {true};
}

// A protected folder stays when a checkout has emptied it, and so stays protected. So does .claude/worktrees in it.
GitAnswer Checkouts::remove_folder(const std::string& path) {
    carry_out_removals(path);
    const auto& layout = repository_->layout();
    const bool is_removable = is_within_any(path, repository_->paths().removable);
    const auto is_opening = [&](const std::string& entry) {
        return movable_.contains(std::string(parent_of(entry))) && layout.writable.at(entry);
    };
    if (!is_removable && (movable_.contains(path) || is_opening(path))) {
        const auto is_left = [&](const std::string& name) { return is_opening(join_path(path, name)); };
        return {true, std::ranges::all_of(names_in_folder(path), is_left) ? 0 : ENOTEMPTY};
    }
    const bool is_only_pinned =
        layout.writable.at(path) && !layout.writable.marks().contains(path) && layout.sight(path) == Sight::real;
    if (!is_only_pinned && (!is_guarded(path) || is_within_any(path, repository_->paths().own_files))) return {};
    remove_entry(path, AT_REMOVEDIR);
    return {true};
}

GitAnswer Checkouts::make_folder(const std::string& path) {
    if (!tree_in_checkout(path) || is_within_any(path, repository_->paths().own_files)) return {};
    if (removals_.contains(path)) carry_out_removals(path);
    const TreeEntry entry(path);
    checked(::mkdirat(entry.folder.get(), entry.name.c_str(), 0777), "cannot make " + path);
    return {true};
}

GitAnswer Checkouts::create_file(const std::string& path) const {
    if (!tree_in_checkout(path)) return {};
    if (type_at(std::string(parent_of(path))) != S_IFDIR) return {true, ENOENT};
    return {true, type_at(path) == 0 || removals_.contains(path) ? 0 : EEXIST};
}

GitAnswer Checkouts::write_file(const std::string& path, const std::string& content, unsigned mode) {
    const auto* tree = tree_in_checkout(path);
    if (!tree) return {true, EROFS};
    removals_.erase(path);
    kept_.erase(path);
    // The merge is given up, or one side is chosen.
    if (conflicts_.contains(path) && is_unmerged(path, *tree)) conflicts_.erase(path);
    struct stat status{};
    const bool exists = type_at(path) != 0;
    const bool is_same = exists && tree_file_content(path, status) == content;
    if (is_same && ((status.st_mode ^ mode) & S_IXUSR) == 0) return {true};
    if (is_within_any(path, repository_->paths().own_files) ||
        !repository_->owner_of(tree->top).is_users_version(name_in_tree(path, tree->top), content)) {
        if (exists && has_conflict_markers(content))
            conflicts_[path] = {tree, content};
        else
            keep(path, *tree);
        return {true};
    }
    if (exists) remember_version(path, *tree);
    write_tree_file(path, content, mode);
    return {true};
}

// What was in effect before any command ran may come back, as from `git stash pop`, though no commit of the user's has
// it.
void Checkouts::remember_version(const std::string& path, const WorkingTree& tree) {
    struct stat status{};
    const auto content = tree_file_content(path, status);
    auto& owner = repository_->owner_of(tree.top);
    if (!repository_->journal().changed_in_any_run(status) && !owner.journal().changed_in_any_run(status))
        owner.journal().vouch(join_path(owner.top(), name_in_tree(path, tree.top)), content);
}

// git trusts the status of a file only if that is older than the index.
void Checkouts::keep(const std::string& path, const WorkingTree& tree) {
    kept_[path] = {&tree};
    if (type_at(path) == 0) return;
    struct stat status{};
    const Fd file = open_tree_file(path, O_RDONLY, status);
    const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {std::time(nullptr) - 2, 0}}};
    if (status.st_mtime > times[1].tv_sec) checked(::futimens(file.get(), times.data()), "cannot change " + path);
}

bool Checkouts::may_go(const std::string& path, const WorkingTree& tree) {
    if (is_within_any(path, repository_->paths().own_files)) return false;
    auto& owner = repository_->owner_of(tree.top);
    for (const auto& file : {owner.git_folder() + "/config", tree.git_folder + "/config.worktree"})
        for (const auto& setting : parse_git_config(read_settings_file(file).value_or("")))
            if (setting.name == "core.sparsecheckout" && setting.value == "true") return true;
    return owner.history().was_ever_absent(name_in_tree(path, tree.top));
}

void Checkouts::carry_out_removals(const std::string& folder) {
    for (const auto& [path, tree] : std::map(removals_)) {
        if (!is_within(path, folder)) continue;
        removals_.erase(path);
        kept_.erase(path);
        if (!may_go(path, *tree)) {
            kept_[path] = {tree, true};
        } else if (type_at(path) != 0) {
            remember_version(path, *tree);
            remove_entry(path, 0);
        }
    }
}

void Checkouts::remove_entry(const std::string& path, int flags) {
    if (movable_.contains(path)) repository_->journal().note_removal(path);
    const TreeEntry entry(path);
    checked(::unlinkat(entry.folder.get(), entry.name.c_str(), flags), "cannot remove " + path);
}

ObjectFormat Checkouts::format_of(const WorkingTree& tree) const {
    return ObjectFormat::of(repository_->owner_of(tree.top).git_folder());
}

void Checkouts::finish(const std::string& path) {
    std::set<std::string, std::less<>> missing;
    const WorkingTree* its_tree = nullptr;
    for (const auto& tree : repository_->paths().git.trees) {
        if (tree.git_folder != parent_of(path) || !repository_->layout().writable.at(path + ".lock")) continue;
        its_tree = &tree;
        for (const auto& [removed, from] : std::map(removals_))
            if (from == &tree) carry_out_removals(removed);
        for (const auto& [kept, how] : kept_)
            if (how.tree == &tree && type_at(kept) == 0) missing.insert(name_in_tree(kept, tree.top));
    }
    if (missing.empty()) return;
    struct stat status{};
    const Fd lock = open_tree_file(path + ".lock", O_RDWR, status);
    auto index = read_all(lock.get(), limits::git_index_bytes, path);
    assume_unchanged(index, format_of(*its_tree), missing);
    overwrite(lock, index, path);
}

std::string Checkouts::git_command(std::string_view words, const std::string& path, const WorkingTree& tree) const {
    const auto& layout = repository_->layout();
    if (tree.top == repository_->top()) return fmt::format("git {} -- {}", words, path_word(path, layout));
    return fmt::format("git -C {} {} -- {}", path_word(tree.top, layout), words,
                       shell_word(name_in_tree(path, tree.top)));
}

// Ends git's belief that a kept file is unchanged. Returns the command that takes git's version.
std::string Checkouts::reveal(const std::string& path, const WorkingTree& tree) const {
    // A conflict over a deleted file has no markers, and leaves the path unmerged.
    auto checkout = git_command(is_unmerged(path, tree) ? "checkout --theirs" : "checkout", path, tree);
    const bool is_missing = type_at(path) == 0;
    try {
        struct stat status{};
        if (is_missing)
            stop_assuming_unchanged(tree.git_folder + "/index", format_of(tree), name_in_tree(path, tree.top));
        else
            checked(::futimens(open_tree_file(path, O_RDONLY, status).get(), nullptr), "cannot change " + path);
        return checkout;
    } catch (const Error&) {
        const auto first = is_missing ? git_command("update-index --no-assume-unchanged", path, tree)
                                      : "rm " + path_word(path, repository_->layout());
        return first + " && " + checkout;
    }
}

bool Checkouts::is_unmerged(const std::string& path, const WorkingTree& tree) const try {
    const auto name = name_in_tree(path, tree.top);
    bool found = false;
    for_each_index_entry(read_regular_file(tree.git_folder + "/index", limits::git_index_bytes).value_or(""),
                         format_of(tree),
                         [&](const IndexEntry& entry) { found = found || (entry.is_unmerged && entry.path == name); });
    return found;
} catch (const Error&) {
    return false;
}

// Once the conflict counts as resolved git may be unable to make it again, so its text is saved.
std::string Checkouts::conflict_message(const std::string& path, const Conflict& conflict) const {
    const auto& layout = repository_->layout();
    const auto start =
        fmt::format("did not write git's merge conflict to {}, which is protected: ", short_path(path, layout));
    if (is_unmerged(path, *conflict.tree))
        return start +
               "adding the file as it is would drop the other side's change; to get both sides and resolve them, "
               "run: " +
               git_command("checkout -m", path, *conflict.tree);
    const auto dropped = start + "the file was added without it, which dropped the other side's change; ";
    try {
        return dropped + fmt::format("to get both sides, which you then resolve and commit, run: mv {} {}",
                                     path_word(write_held_file(path, conflict.text), layout), path_word(path, layout));
    } catch (const Error& error) {
        return dropped + fmt::format("merge again outside the fence ({})", error.what());
    }
}

std::vector<HeldFile> Checkouts::take_kept() {
    std::vector<HeldFile> files;
    const auto& layout = repository_->layout();
    for (const auto& [path, how] : std::exchange(kept_, {})) {
        const auto word = path_word(path, layout);
        const bool is_own = is_within_any(path, repository_->paths().own_files);
        constexpr std::string_view own = "postern's own files do not change during a run";
        if (how.was_to_go) {
            files.push_back(
                {path, fmt::format("did not remove {} for git: {}; to follow git, run: rm {}", short_path(path, layout),
                                   is_own ? own : "all your commits have it", word)});
            continue;
        }
        const auto why = is_own ? own : "it is in none of your commits, and programs outside the fence would act on it";
        files.push_back({path, fmt::format("did not check out git's version of {}: {}; committing the file as it is "
                                           "would undo that version; to take it, run: {}",
                                           short_path(path, layout), why, reveal(path, *how.tree))});
    }
    for (const auto& [path, conflict] : std::exchange(conflicts_, {}))
        files.push_back({path, conflict_message(path, conflict)});
    return files;
}

}  // namespace postern::launcher
