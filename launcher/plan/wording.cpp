#include "launcher/plan/wording.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/paths/shortened_path.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"

namespace postern::launcher {
namespace {

std::string listed_paths(const std::set<std::string>& paths, const FileLayout& layout) {
    constexpr std::size_t most_named = 20;
    std::string list;
    for (std::size_t named = 0; const auto& path : paths) {
        if (named++ == most_named) return fmt::format("{} and {} more", list, paths.size() - most_named);
        list += (list.empty() ? "" : ", ") + short_path(path, layout);
    }
    return list;
}

std::string what_is_writable(const FileLayout& layout) {
    if (layout.writable.at("/")) return "everything but protected files";
    const bool here = layout.scope == WriteScope::workspace && layout.writable.at(layout.workspace);
    std::string text = here ? "this folder, temporary folders" : "temporary folders";
    if (!layout.caches.empty() || !layout.view.caches.empty()) text += ", private caches";
    if (!layout.named_writable.empty())
        text += ", " + listed_paths({layout.named_writable.begin(), layout.named_writable.end()}, layout);
    return text;
}

// Where the command would expect to work.
std::set<std::string> hidden_nearby(const FileLayout& layout) {
    std::set<std::string> paths;
    for (const auto& [path, hidden] : layout.hidden.marks())
        if (hidden && is_within(path, layout.workspace) && !layout.hidden.above(path) &&
            ::access(path.c_str(), F_OK) == 0)
            paths.insert(path);
    for (const auto& [path, writable] : layout.writable.marks())
        if (writable && layout.hidden.at(path)) paths.insert(path);
    return paths;
}

}  // namespace

std::string short_path(const std::string& path, const FileLayout& layout) {
    return printable(shortened_path(path, layout.workspace, layout.home));
}

std::string path_word(const std::string& path, const FileLayout& layout) {
    auto shown = shortened_path(path, layout.workspace, layout.home);
    const bool is_relative = !shown.starts_with('/') && is_within(path, layout.workspace);
    if (is_relative) return shell_word(shown.starts_with('~') || shown.starts_with('-') ? "./" + shown : shown);
    if (shown == "~") return shown;
    return shown.starts_with("~/") ? "~/" + shell_word(shown.substr(2)) : shell_word(shown);
}

std::string summarise(const FileLayout& layout) {
    auto text = "writable: " + what_is_writable(layout);
    if (!layout.missing.empty()) text += "; missing, so not writable: " + listed_paths(layout.missing, layout);
    if (const auto hidden = hidden_nearby(layout); !hidden.empty())
        text += "; hidden here: " + listed_paths(hidden, layout);
    if (!layout.stripped.empty()) text += "; without their credentials: " + listed_paths(layout.stripped, layout);
    if (!layout.sockets.empty()) text += "; sockets: " + listed_paths(layout.sockets, layout);
    if (!layout.untrusted_git_entry.empty())
        text += fmt::format("; the git folder that {} names does not point back, so it needs --write",
                            short_path(layout.untrusted_git_entry, layout));
    return text;
}

}  // namespace postern::launcher
