#include "launcher/plan/opener.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace postern::launcher {

std::optional<Resolved> Opener::find(const std::string& named) const try {
    auto found = (*resolve_)(named);
    if (layout_->places.is_redirected(found)) return std::nullopt;
    return found;
} catch (const Error&) {
    return std::nullopt;  // a loop of links, or a folder that the user has shut: it stays closed
}

bool Opener::is_home(const std::string& path) const {
    const auto& view = layout_->view;
    return view.folders_of_homes.contains(path) || view.folders_of_homes.contains(parent_of(path)) ||
           view.other_homes.contains(path) ||
           std::ranges::any_of(view.own_homes, [&](const auto& home) { return is_within(home, path); });
}

bool Opener::is_too_wide(const std::string& path) const {
    constexpr std::array endings{"/.config", "/.local", "/.local/share", "/.local/state", "/.cache"};
    constexpr std::array variables{"XDG_CONFIG_HOME", "XDG_DATA_HOME"};
    const auto is_named_by = [&](const char* variable) {
        const char* value = std::getenv(variable);
        return value && is_within(value, path);
    };
    return is_home(path) || layout_->view.caches.contains(path) ||
           std::ranges::any_of(endings, [&](const char* ending) { return path.ends_with(ending); }) ||
           std::ranges::any_of(variables, is_named_by);
}

// Most tools take "Permission denied" for a fault, and "No such file" for no settings.
void Opener::show_as_missing(std::string path) const {
    path.resize(parent_of(path).size());
    if (layout_->view.outlined.contains(path)) return;
    while (!(*resolve_)(path).is_folder()) path.resize(parent_of(path).size());
    if (layout_->view.closed.at(path)) layout_->view.outlined.insert(std::move(path));
}

void Opener::open_links(const Resolved& found) const {
    for (const auto& link : found.links)
        if (layout_->view.at(link) != Sight::real) layout_->view.mark(link, Sight::real);
}

void Opener::open_exactly(const Resolved& found, Opening why) const {
    auto& view = layout_->view;
    open_links(found);
    if (view.at(found.path) == Sight::real) return;
    if (!found.exists()) show_as_missing(found.path);
    view.mark(found.path, Sight::real);
    if (found.exists()) view.opened.try_emplace(found.path, why);
}

std::optional<std::string> Opener::open(const Resolved& found, Opening why) const {
    if (!found.exists()) {
        if (why == Opening::settings && !layout_->hidden.at(found.path)) {
            open_links(found);
            show_as_missing(found.path);
        }
        return std::nullopt;
    }
    if (layout_->hidden.at(found.path)) return std::nullopt;
    const bool is_plain = found.is_file() || (found.is_folder() && !is_too_wide(found.path));
    if (!is_plain && layout_->view.at(found.path) != Sight::real) return std::nullopt;
    const bool is_bounded = why == Opening::program || why == Opening::argument || why == Opening::download;
    if (is_bounded && layout_->view.at(found.path) != Sight::real && ++layout_->view.attempts[why] > limits::openings)
        return std::nullopt;
    open_exactly(found, why);
    return found.path;
}

std::optional<std::string> Opener::open(const std::string& named, Opening why) const {
    const auto found = find(named);
    return found ? open(*found, why) : std::nullopt;
}

void Opener::note_settings(const std::string& named) const {
    auto& view = layout_->view;
    if (std::error_code ignored; !std::filesystem::is_regular_file(named, ignored)) return;
    const auto path = (*resolve_)(named).path;
    const auto mark = view.shown.marks().find(path);
    if (layout_->sight(path) != Sight::real || (mark != view.shown.marks().end() && mark->second)) return;
    view.shown.mark(path, false);  // to show a folder is not to ask for the keys in its settings
    if (std::ranges::count(view.settings, named) == 0) view.settings.push_back(named);
}

void Opener::open_settings(const std::string& named) const {
    const auto found = find(named);
    if (found && !found->is_folder()) open(*found, Opening::settings);
    if (!found || found->is_file()) note_settings(named);
}

}  // namespace postern::launcher
