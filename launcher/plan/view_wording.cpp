#include "launcher/plan/view_wording.hpp"

#include <unistd.h>

#include <algorithm>

#include "launcher/plan/wording.hpp"

namespace postern::launcher {
namespace {

std::string_view reason_for(Opening opening) {
    switch (opening) {
        case Opening::workspace:
            return "the workspace and its repository";
        case Opening::named:
            return "named by an option or a policy";
        case Opening::preset:
            return "a preset's";
        case Opening::listed:
            return "built-in list";
        case Opening::program:
            return "a program, or its installation";
        case Opening::argument:
            return "named by the command";
        case Opening::download:
            return "a download in the real cache, read-only";
        case Opening::settings:
            break;
    }
    return "settings, without their credentials";
}

}  // namespace

std::optional<WhyHidden> explain_hidden(const std::string& path, const FileLayout& layout) {
    if (layout.sight(path) != Sight::shut) return std::nullopt;
    const auto hides_firmly = [&](const std::string& named) {
        return is_within(path, named) && !is_within(layout.home, named);
    };
    if (std::ranges::any_of(layout.named_hidden, hides_firmly)) return WhyHidden{"hidden as asked, or a secret's file"};
    const auto is_credential = [&](const auto& mark) {
        const auto& [marked, hidden] = mark;
        if (!hidden || is_within(layout.home, marked) || std::ranges::count(layout.named_hidden, marked) > 0)
            return false;
        return is_within(path, marked) || (is_within(marked, path) && ::access(marked.c_str(), F_OK) == 0);
    };
    const bool credential = std::ranges::any_of(layout.hidden.marks(), is_credential);
    return WhyHidden{credential ? "it holds credentials" : "home folders are closed",
                     "--show " + path_word(path, layout), credential};
}

std::vector<ViewLine> describe_view(const FileLayout& layout) {
    std::vector<ViewLine> lines;
    for (const auto& [path, closed] : layout.view.closed.marks()) {
        const bool is_top = layout.sight_above(path) != Sight::shut || path == layout.home;
        if (closed && is_top) lines.push_back({"files.closed", path, "default"});
    }
    for (const auto& [path, why] : layout.view.opened)
        if (layout.sight(path) == Sight::real && (why == Opening::settings || layout.sight_above(path) != Sight::real))
            lines.push_back({"files.open", path, reason_for(why)});
    for (const auto& path : layout.stripped) lines.push_back({"files.filtered", path, "it has credentials"});
    for (const auto& [path, folder] : layout.view.caches)
        if (path != folder && layout.sight(path) == Sight::cache)
            lines.push_back({"files.private", path, "this project's own"});
    return lines;
}

}  // namespace postern::launcher
