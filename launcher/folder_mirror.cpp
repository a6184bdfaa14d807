#include "launcher/folder_mirror.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <iterator>
#include <ranges>
#include <utility>

#include "base/error.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "launcher/json_merge.hpp"
#include "launcher/plan/wording.hpp"

namespace postern::launcher {
namespace {

bool is_lock(std::string_view name, const struct stat& status) {
    return name.ends_with(".lock") && (S_ISDIR(status.st_mode) || status.st_size == 0);
}

bool is_database_part(std::string_view name, std::string_view content = {}) {
    return name.ends_with("-wal") || name.ends_with("-shm") || name.ends_with("-journal") ||
           content.starts_with("SQLite format");
}

// Nothing for a file that is better mounted. A database's locks work only on the real one.
std::optional<EntryVersion> file_to_copy(const SyncedFolder& folder, const std::string& name,
                                         const struct stat& status) try {
    if (!S_ISREG(status.st_mode) || (status.st_mode & S_IRWXU) != (S_IRUSR | S_IWUSR) || status.st_uid != ::geteuid() ||
        std::cmp_greater(status.st_size, limits::mirrored_file_bytes))
        return std::nullopt;
    auto file = folder.read(name);
    return !file.is_file() || is_database_part(name, file.content) ? std::nullopt : std::optional(std::move(file));
} catch (const std::runtime_error&) {
    return std::nullopt;  // it has been replaced just now
}

// Whether text was only added, after whole lines. Two new files look so whatever they are, and only logs may be joined.
bool is_extended(const std::string& path, const EntryVersion& before, const EntryVersion& now) {
    if (!now.is_file() || (before.exists() && !before.is_file()) || !now.content.starts_with(before.content))
        return false;
    if (!before.content.empty()) return before.content.ends_with('\n');
    constexpr auto log_types = std::to_array<std::string_view>({"", ".log", ".jsonl", ".ndjson", ".txt"});
    return std::ranges::count(log_types, std::filesystem::path(path).extension().native()) > 0 &&
           (now.content.empty() || now.content.ends_with('\n')) && now.content.find('\0') == std::string::npos;
}

// A file that has just been emptied is about to be filled.
bool is_unfinished(const EntryVersion& before, const EntryVersion& now, std::time_t recently) {
    return now.is_file() && now.content.empty() && !before.content.empty() && now.status.st_ctime >= recently;
}

// Then the other side is written in place too, so that a program which has it open keeps the right file.
bool is_same_file(const EntryVersion& before, const EntryVersion& now) {
    return before.is_file() && now.is_file() && before.status.st_ino == now.status.st_ino;
}

}  // namespace

FolderMirror::FolderMirror(std::string folder, std::set<std::string> logins, std::set<std::string> states,
                           FilePlan& plan, std::vector<MemoryFile>& files)
    : folder_(std::move(folder)),
      logins_(std::move(logins)),
      states_(std::move(states)),
      layout_(&plan.layout()),
      is_readable_(layout_->sight(folder_) == Sight::real),
      real_(open_without_links(folder_, O_PATH | O_DIRECTORY)) {
    if (!real_.top()) throw_errno("cannot open " + folder_);
    const auto& layout = plan.layout();
    Resolver resolve;
    for (const auto* group : {&layout.copies, &std::as_const(files)})
        for (const auto& file : *group)
            if (const auto path = resolve(join_path(layout.workspace, file.path.native())).path;
                parent_of(path) == folder_)
                mounted_.insert(path.substr(folder_.size() + 1));

    std::vector<std::string> entries;
    for (const auto& name : names_in_folder(folder_)) {
        const auto path = join_path(folder_, name);
        const auto status = real_.status(name);
        // Another process's lock would never be released here.
        if (!mounted_.contains(name) && (is_lock(name, status) || (S_ISREG(status.st_mode) && is_draft(name))))
            continue;
        entries.push_back(path);
        if (mounted_.contains(name)) continue;
        has_closed_entries_ |= layout.sight(path) == Sight::shut && !layout.hidden.at(path) && !S_ISLNK(status.st_mode);
        const bool is_writable = layout.sight(path) == Sight::real && layout.writable.at(path);
        if (auto copy = is_writable ? file_to_copy(real_, name, status) : std::nullopt) {
            files.push_back({path, copy->content, {}, true});
            synced_.emplace(name, Pair{*copy, std::move(*copy)});
        } else {
            mounted_.insert(name);
        }
    }
    plan.mirror(folder_, entries);
}

// Outside, it may hold the real login. Inside, it holds placeholders, which are of no use outside.
bool FolderMirror::is_draft(const std::string& name) const {
    const auto is_named_after = [&](const std::string& login) { return name.find(login) != std::string::npos; };
    return !logins_.contains(name) &&
           (name.find(".tmp") != std::string::npos || std::ranges::any_of(logins_, is_named_after));
}

void FolderMirror::attach(Fd inside, CredentialTest gains_credential) {
    inside_ = SyncedFolder(std::move(inside));
    gains_credential_ = std::move(gains_credential);
    for (auto& [path, base] : synced_) base.inside.status = inside_.status(path);
}

std::string FolderMirror::shown(const std::string& path) const {
    return short_path(join_path(folder_, path), *layout_);
}

bool FolderMirror::is_protected(const std::string& path) const {
    return is_within_any(join_path(folder_, path), layout_->held_if_new);
}

// Programs outside would act on these before the check at the run's end, or be stuck on them after a kill.
bool FolderMirror::must_wait(const std::string& path, const struct stat& status) const {
    const auto is_behind_it = [&](const auto& each) { return is_within(each, join_path(folder_, path)); };
    return is_protected(path) || (S_ISLNK(status.st_mode) && std::ranges::any_of(layout_->held_if_new, is_behind_it)) ||
           path == ".git" || path.ends_with("/.git") || is_lock(path, status) || is_database_part(path) ||
           std::cmp_greater(status.st_size, limits::synced_file_bytes);
}

void FolderMirror::attempt(const std::string& path, const std::function<void()>& step) {
    try {
        step();
    } catch (const std::runtime_error& error) {
        failures_.emplace(path, error.what());
    }
}

// Those inside that are to be synced now, parents first.
void FolderMirror::find_entries(const std::string& folder, std::size_t depth, std::vector<std::string>& paths) {
    if (depth > limits::checked_depth) throw Error("its folders are nested too deeply");
    for (const auto& path : inside_.list(folder)) {
        if (depth == 0 && (mounted_.contains(path) || logins_.contains(path) || is_draft(path))) continue;
        const auto whole = join_path(folder_, path);
        if (layout_->hidden.at(whole) || !(layout_->writable.at(whole) || is_protected(path))) {
            if (has_ended_) dropped_.insert(path);
            continue;
        }
        attempt(path, [&] {
            const auto status = inside_.status(path);
            if (!has_ended_ && must_wait(path, status)) return;
            paths.push_back(path);
            if (S_ISDIR(status.st_mode)) find_entries(path, depth + 1, paths);
        });
    }
}

void FolderMirror::sync() {
    failures_.clear();
    std::vector<std::string> paths;
    attempt("", [&] { find_entries("", 0, paths); });
    // New entries first, so that a renamed file is saved before its old name goes. Then children before their folders.
    std::erase_if(paths, [&](const auto& path) { return synced_.contains(path); });
    std::ranges::reverse_copy(synced_ | std::views::keys, std::back_inserter(paths));
    for (const auto& path : paths) attempt(path, [&] { sync_entry(path); });
}

void FolderMirror::sync_entry(const std::string& path) {
    auto& base = synced_[path];
    const auto status = inside_.status(path);
    if (!has_ended_ && status.st_mode != 0 && must_wait(path, status)) return;
    if (!has_ended_ && base.is_settled && base.inside.has_status(status) && base.outside.has_status(real_.status(path)))
        return;
    const auto recently = std::time(nullptr) - 1;
    Pair now{inside_.read(path), real_.read(path), base.is_behind};
    if (!now.inside.can_be_copied()) return;
    if (!has_ended_ &&
        (is_unfinished(base.inside, now.inside, recently) || is_unfinished(base.outside, now.outside, recently) ||
         is_database_part(path, now.inside.content)))
        return;
    // One that was removed outside stays listed, as editors remove a file and write it again.
    const bool is_removed = !now.inside.exists() && base.inside.exists();
    const auto permissions = now.inside.permissions();
    const bool is_chmodded = is_same_file(base.inside, now.inside) && now.outside.is_file() &&
                             permissions != base.inside.permissions() &&
                             now.outside.permissions() == base.outside.permissions();
    reconcile(path, base, now);
    if (is_chmodded && !now.is_behind && now.outside.is_file()) real_.set_permissions(path, now.outside, permissions);
    now.is_settled = std::max(now.inside.status.st_ctime, now.outside.status.st_ctime) < recently;
    base = std::move(now);
    if (is_removed && !base.inside.exists() && !base.outside.exists()) synced_.erase(path);
}

// The three-way step. What has been written is noted in `base` at once, so that a later failure does not repeat it.
void FolderMirror::reconcile(const std::string& path, Pair& base, Pair& now) {
    const bool changed_inside = !now.inside.equals(base.inside);
    const bool changed_outside = !now.outside.equals(base.outside);
    const bool are_logs = !is_protected(path) && is_extended(path, base.inside, now.inside) &&
                          is_extended(path, base.outside, now.outside);
    auto gained = are_logs ? now.outside.content.substr(base.outside.content.size()) : "";
    bool follows = changed_outside;
    if (now.inside.equals(now.outside)) {
        follows = now.is_behind = false;
    } else if (changed_inside && are_logs) {
        gained += real_.append(path, now.outside, now.inside.content.substr(base.inside.content.size()));
        follows = !gained.empty();
        base = {now.inside, now.outside, base.is_behind || follows};
    } else if (changed_inside && !changed_outside && !now.is_behind) {
        if (!real_.replace(path, now.outside, now.inside, is_same_file(base.inside, now.inside)) && now.inside.exists())
            keep_beside(path, base, now);
    } else if (changed_inside || (changed_outside && now.inside.is_folder() && now.outside.exists())) {
        if (!merge_state(path, base, now)) keep_beside(path, base, now);
        base.inside = now.inside;
        follows = now.is_behind = true;
    }
    if (!follows) return;
    const bool was_behind = std::exchange(now.is_behind, !may_follow(path, now));
    if (now.is_behind) return;
    if (are_logs && !was_behind)
        now.is_behind = !real_.append(path, now.outside, inside_.append(path, now.inside, gained)).empty();
    else
        inside_.replace(path, now.inside, now.outside,
                        is_same_file(base.outside, now.outside) && !states_.contains(path));
}

bool FolderMirror::may_follow(const std::string& path, const Pair& now) {
    const auto whole = join_path(folder_, path);
    const auto sight = layout_->sight(whole);
    if (has_ended_ || sight == Sight::shut || (sight == Sight::cache && !is_readable_) || !now.outside.can_be_copied())
        return false;
    if (!gains_credential_(whole, now.outside.content, now.inside.content)) return true;
    notes_.insert(fmt::format("the command did not get a change to {}: it may have a credential", shown(path)));
    return false;
}

// Without a fence, each session reads the file, changes its own part and writes it back.
bool FolderMirror::merge_state(const std::string& path, const Pair& base, Pair& now) {
    if (!states_.contains(path) || is_protected(path) || !now.inside.is_file() || !now.outside.is_file()) return false;
    auto merged = merged_json(base.inside.content, now.inside.content, now.outside.content);
    return merged && real_.replace(path, now.outside, {now.outside.status, std::move(*merged)}, false);
}

void FolderMirror::keep_beside(const std::string& path, const Pair& base, Pair& now) {
    if (!now.inside.exists()) {
        if (now.outside.exists()) notes_.insert(fmt::format("did not remove {}: it changed outside", shown(path)));
        return;
    }
    for (int number = 1;; ++number) {
        const auto name = fmt::format("{}{}.postern-conflict", path, number == 1 ? "" : fmt::format(".{}", number));
        auto earlier = real_.read(name);
        // A copy that cannot follow conflicts at each write, and takes the place of its own last version.
        const bool is_own = base.is_behind && earlier.is_file() && earlier.equals(base.inside);
        if ((earlier.exists() && !is_own) || inside_.status(name).st_mode != 0) continue;
        if (now.inside.is_folder()) {
            inside_.rename(path, name);  // the next sync saves its tree
            now.inside = {};
        } else {
            real_.replace(name, earlier, now.inside, false);
        }
        notes_.insert(fmt::format("{} changed outside too, so the command's version is {}", shown(path), shown(name)));
        return;
    }
}

std::string FolderMirror::finish() {
    if (!inside_.top()) return {};
    checked(::fchmod(inside_.top().get(), S_IRWXU), folder_);
    has_ended_ = true;
    const auto noted = notes_.size();
    sync();
    // For what was written outside just then, and for a folder that a conflict renamed.
    if (!failures_.empty() || notes_.size() > noted) sync();
    for (const auto& [path, why] : failures_) notes_.insert(fmt::format("cannot keep {}: {}", shown(path), why));
    if (!dropped_.empty()) {
        const auto more = dropped_.size() > 1 ? fmt::format(" and {} more", dropped_.size() - 1) : "";
        const auto why = layout_->writable.at(folder_)
                             ? "it is hidden or protected"
                             : "its folder is not writable; fix: --write " + path_word(folder_, *layout_);
        notes_.insert(fmt::format("did not keep {}{}: {}", shown(*dropped_.begin()), more, why));
    }
    std::string lines;
    for (const auto& note : notes_) lines += printable(note) + '\n';
    return lines;
}

}  // namespace postern::launcher
