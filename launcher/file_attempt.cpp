#include "launcher/file_attempt.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/paths/path_resolver.hpp"
#include "launcher/plan/layout.hpp"
#include "launcher/plan/wording.hpp"

namespace postern::launcher {
namespace {

Resolved resolve_attempt(const FileAttempt& attempt) {
    const auto path = std::string_view(attempt.path).substr(0, attempt.path.find_last_not_of('/') + 1);
    const auto name = path.substr(path.rfind('/') + 1);
    if (!attempt.is_on_name() || name.empty() || name == "." || name == "..") return Resolver()(attempt.path);
    auto found = Resolver()(parent_of(path));
    found.path = join_path(found.path, name);
    struct stat status{};
    found.mode = ::lstat(found.path.c_str(), &status) == 0 ? status.st_mode : 0;
    return found;
}

// The fence has a /proc and terminals of its own, so those paths mean something else out here.
bool is_the_fences_own(const Resolved& found) {
    const auto differs = [](const std::string& path) {
        return is_within(path, "/proc") || is_within(path, "/dev/pts") || path == "/dev/tty";
    };
    return differs(found.path) || std::ranges::any_of(found.links, differs);
}

// A private cache appears with the folders above it, which a command outside would have made for itself.
bool exists_only_inside(const std::string& folder, const FileLayout& layout) {
    return ::access(folder.c_str(), F_OK) != 0 &&
           std::ranges::any_of(layout.view.caches, [&](const auto& cache) { return is_within(cache.first, folder); });
}

bool works_outside(const FileAttempt& attempt, const Resolved& found, const FileLayout& layout) {
    if (found.exists() ? attempt.needs_new_name() : attempt.needs_file()) return false;
    if (attempt.kind == FileAttempt::Kind::read) return ::access(found.path.c_str(), R_OK) == 0;
    if (found.exists() && !attempt.is_on_name()) return ::access(found.path.c_str(), W_OK) == 0;
    const std::string folder(parent_of(found.path));
    return ::access(folder.c_str(), W_OK | X_OK) == 0 || exists_only_inside(folder, layout);
}

// The outermost read-only place round `path` that lies in a writable one.
std::optional<std::string> protected_place(std::string_view path, const FileLayout& layout) {
    for (; path != "/" && !layout.writable.at(path); path = parent_of(path))
        if (layout.writable.above(path)) return std::string(path);
    return std::nullopt;
}

// Folders that hold many programs' files, or the system's: too much to open for the sake of one entry.
bool is_shared_folder(std::string_view folder, const FileLayout& layout) {
    if (is_within(layout.home, folder) || is_within(layout.workspace, folder) || parent_of(folder) == "/") return true;
    return std::ranges::any_of(std::array{".config", ".local", ".local/share"},
                               [&](const char* name) { return folder == join_path(layout.home, name); });
}

// Why a write was refused, and what must be made writable.
struct WriteRemedy {
    std::string why;
    std::string path;  // empty if nothing helps
    bool can_be_learned = false;
};

WriteRemedy remedy_for(const FileAttempt& attempt, const Resolved& found, const FileLayout& layout) {
    if (std::ranges::any_of(layout.own, [&](const std::string& own) { return is_within(found.path, own); }))
        return {"it is postern's own"};
    if (layout.scope == WriteScope::temporary_folders && is_within(found.path, layout.workspace))
        return {"the workspace is read-only in this mode", layout.workspace};
    if (layout.stripped.contains(found.path)) return {"the command has a copy without its credentials", found.path};
    if (const auto place = protected_place(found.path, layout); place && !is_within(layout.home, *place))
        return {"it is protected from changes", *place};
    const std::string why = "it is outside the workspace";
    const std::string folder(parent_of(found.path));
    if (!is_shared_folder(folder, layout) && !exists_only_inside(folder, layout)) return {why, folder, true};
    if (found.path.ends_with(".lock") && attempt.needs_new_name())
        return {why + "; make this change outside, or for the project alone, as git does without --global"};
    // Making it beforehand would fail a call that wants the name to itself.
    const bool can_be_made = !found.exists() && attempt.kind == FileAttempt::Kind::create_folder;
    if (attempt.is_on_name() && !can_be_made) return {why + ", and only opening its whole folder allows this", folder};
    return {why, found.path, true};
}

std::string fix_to_show(const std::string& path, const FileLayout& layout, FixWith fix_with) {
    if (fix_with == FixWith::options) return "--show " + path_word(path, layout);
    return "add " + short_path(path, layout) + " to files.show in the policy";
}

std::string fix_to_make(const FileAttempt& attempt, const std::string& word, FixWith fix_with) {
    const auto* make = attempt.kind == FileAttempt::Kind::create_folder ? "mkdir -p " : "touch ";
    return "run `" + (make + word) + (fix_with == FixWith::policy ? "`, then " : "`, then add ");
}

void explain_write(const FileAttempt& attempt, const Resolved& found, const FileLayout& layout, FixWith fix_with,
                   RefusedFile& file) {
    const auto remedy = remedy_for(attempt, found, layout);
    const bool is_hidden = layout.hidden.at(found.path);
    if (!is_hidden || remedy.path.empty()) file.why = remedy.why;
    if (remedy.path.empty()) return;
    const auto write = fix_to_write(path_word(remedy.path, layout), fix_with);
    if (is_hidden || layout.stripped.contains(found.path)) {
        const auto& covered = layout.hidden.at(remedy.path) ? remedy.path : found.path;
        file.fix = fix_to_show(covered, layout, fix_with);
        if (!layout.writable.at(found.path)) file.fix += (fix_with == FixWith::options ? " " : ", then ") + write;
    } else {
        file.fix = remedy.path == layout.workspace && fix_with == FixWith::options ? "--mode workspace-write" : write;
        // Only what exists can be made writable.
        if (!found.exists() && remedy.path == found.path && remedy.can_be_learned)
            file.fix = fix_to_make(attempt, path_word(found.path, layout), fix_with) + file.fix;
        if (remedy.can_be_learned && !file.credential) file.opened_by_fix = short_path(remedy.path, layout);
    }
}

}  // namespace

std::string fix_to_write(const std::string& word, FixWith fix_with) {
    if (fix_with == FixWith::policy) return "the user can add " + word + " to `files.write` in the policy";
    return (fix_with == FixWith::options ? "--write " : "--request-write ") + word;
}

std::optional<RefusedFile> explain_attempt(const FileAttempt& attempt, const FilePlan& plan, FixWith fix_with) try {
    const auto found = resolve_attempt(attempt);
    const auto hidden = plan.why_hidden(found.path);
    const bool reads = attempt.kind == FileAttempt::Kind::read;
    if ((reads && !hidden) || is_the_fences_own(found) || !works_outside(attempt, found, plan.layout()))
        return std::nullopt;
    RefusedFile file{.path = found.path,
                     .access = reads ? FileAccess::read : FileAccess::write,
                     .why = hidden ? hidden->why : "",
                     .credential = hidden && hidden->credential,
                     .process = attempt.process};
    if (hidden && hidden->fix.empty()) return file;
    if (reads) {
        file.fix = fix_to_show(found.path, plan.layout(), fix_with);
        if (file.credential && found.is_folder()) file.why += ", so it is safer to show just one file in it";
        if (!file.credential) file.opened_by_fix = short_path(found.path, plan.layout());
    } else {
        explain_write(attempt, found, plan.layout(), fix_with, file);
    }
    return file;
} catch (const Error&) {
    return std::nullopt;  // the path cannot be followed out here either
}

}  // namespace postern::launcher
