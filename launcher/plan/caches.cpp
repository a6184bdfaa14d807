#include "launcher/plan/caches.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/paths/private_folder.hpp"

namespace postern::launcher {
namespace {

constexpr std::string_view lasting_name = "lasting";

// A container's user often has no home to write to. The real caches then stay as they are, and a write is refused.
bool can_be_made(std::string folder) {
    while (::access(folder.c_str(), F_OK) != 0) folder.resize(parent_of(folder).size());
    return ::access(folder.c_str(), W_OK) == 0;
}

class CachePlanner {
public:
    CachePlanner(const FileRequest& request, const Homes& homes, const HomeList& list, const Opener& opener,
                 FileLayout& layout)
        : request_(&request),
          homes_(&homes),
          list_(&list),
          opener_(&opener),
          layout_(&layout),
          store_(layout.places.resolve_unless_redirected(request.caches)) {}

    void run() {
        if (!can_be_made(store_)) return;
        if (!request_->only_describe) {
            if (::access(store_.c_str(), F_OK) != 0) make_store();
            layout_->borrowed.emplace_back(store_);  // its lock tells `postern cache` that it is in use
        }
        for (const auto& line : list_->lines("caches")) add_line(line, false);
        for (const auto& line : list_->lines("caches if present")) {
            const auto condition = std::ranges::find(line, "if");
            add_line({line.begin(), condition}, !any_exists({condition, line.end()}));
        }
        if (layout_->view.caches.empty()) return;
        add_variables();
        // An empty folder in its place would pass for "no logs" and "nothing trusted".
        if (const auto own = opener_->find(request_->folders.state);
            own && own->exists() && layout_->view.cached.at(own->path))
            layout_->view.mark(own->path, Sight::shut);
        for (const auto& path : list_->paths("downloads")) lend(path);
        if (request_->only_describe) return;
        for (const auto& path : list_->paths("indexes")) copy_index(path);
    }

private:
    // Takes over what presets have kept for this project. A failure costs only a download.
    void make_store() const {
        make_private_folder(store_);
        for (const auto& line : list_->lines("former")) {
            const auto former = opener_->find(join_path(parent_of(store_), line.at(0)));
            if (!former || !former->is_folder()) continue;
            const auto place = join_path(store_, line.at(1));
            make_private_folder(parent_of(place));
            std::error_code ignored;
            std::filesystem::rename(former->path, place, ignored);
        }
    }

    bool any_exists(std::span<const std::string_view> entries) const {
        return std::ranges::any_of(homes_->expand(entries), [](const std::string& path) {
            return path.starts_with('/') && ::access(path.c_str(), F_OK) == 0;
        });
    }

    void add_line(std::span<const std::string_view> line, bool only_if_present) {
        for (const auto& named : homes_->expand(line.subspan(1))) {
            const auto found = named.starts_with('/') ? opener_->find(named) : std::nullopt;
            if (!found || (found->exists() ? !found->is_folder() : only_if_present)) continue;
            if (stays_real(found->path) || !uncover(found->path)) continue;
            opener_->open_links(*found);
            add(found->path, line.front());
            // A variable's place beats the usual one, but the account's home does not beat $HOME.
            const bool in_second_home = homes_->all().size() > 1 && is_within(named, homes_->all().back());
            if (!in_second_home || !named_places_.contains(line.front())) named_places_[line.front()] = named;
        }
    }

    bool stays_real(const std::string& path) const {
        const auto& layout = *layout_;
        const bool in_workspace = is_within(path, layout.workspace) && !opener_->is_home(layout.workspace);
        return layout.writable.at(path) || in_workspace || opener_->is_home(path) || path == "/" ||
               layout.view.shown.marks().contains(path) || layout.view.cached.at(path) || is_within(path, "/dev");
    }

    // --hide ~ leaves the caches, which hold nothing of the user's. Returns false if anything else hides it.
    bool uncover(const std::string& path) const {
        if (!layout_->hidden.at(path)) return true;
        const auto hides_it = [&](const auto& mark) {
            return mark.second && is_within(path, mark.first) && !is_within(layout_->home, mark.first);
        };
        if (std::ranges::any_of(layout_->hidden.marks(), hides_it)) return false;
        layout_->hidden.mark(path, false);
        return true;
    }

    void add(const std::string& path, std::string_view name) const {
        const auto folder = join_path(store_, name);
        if (!request_->only_describe) make_private_folder(folder);
        layout_->view.mark(path, Sight::cache);
        layout_->view.caches.emplace(path, folder);
    }

    void add_variables() {
        if (const auto lasting = join_path(store_, lasting_name); uncover(lasting)) {
            add(lasting, lasting_name);
            named_places_[lasting_name] = lasting;
        }
        for (const auto& line : list_->lines("variables")) {
            if (any_exists(std::span(line).subspan(2))) continue;
            std::string value(line.at(1));
            if (value.starts_with('{')) {
                const auto place = named_places_.find(line[1].substr(1, value.find('}') - 1));
                if (place == named_places_.end()) continue;
                value.replace(0, value.find('}') + 1, place->second);
            }
            layout_->view.variables.emplace(line.front(), std::move(value));
        }
    }

    void lend(const std::string& named) const {
        // A tool locks a download even to find that it is complete.
        if (named.ends_with(".lck") || named.ends_with("lock") || layout_->hidden.at(layout_->home)) return;
        const auto found = opener_->find(named);
        if (!found || !found->exists() || has_own_copy(found->path)) return;
        if (const auto path = opener_->open(*found, Opening::download)) layout_->view.programs.insert(*path);
    }

    // Where the private cache keeps what the command finds at `path`; empty if that is in none.
    std::string own_path(const std::string& path) const {
        std::string own;
        for (const auto& [place, folder] : layout_->view.caches)
            if (is_within(path, place)) own = folder + path.substr(place.size());
        return own;
    }

    // An empty one is the place where an earlier run mounted the real one.
    bool has_own_copy(const std::string& path) const {
        const auto own = own_path(path);
        std::error_code error;
        return !own.empty() && std::filesystem::is_directory(own, error) && !std::filesystem::is_empty(own, error);
    }

    // Returns false if there is no copy, which costs only a download.
    bool copy_index(const std::string& named) const try {
        const auto real = opener_->find(named);
        if (!real || !real->is_file() || layout_->sight(real->path) != Sight::cache ||
            layout_->hidden.at(layout_->home))
            return false;
        const std::filesystem::path own = own_path(real->path);
        std::error_code missing;
        if (std::filesystem::last_write_time(own, missing) > std::filesystem::last_write_time(real->path)) return true;
        const auto content = read_file(real->path, limits::settings_file);
        make_private_folder(layout_->places.resolve_unless_redirected(own.parent_path()));
        write_all(layout_->places.open_for_writing(own, O_TRUNC).get(), content, own.native());
        return true;
    } catch (const std::runtime_error&) {
        return false;
    }

    const FileRequest* request_;
    const Homes* homes_;
    const HomeList* list_;
    const Opener* opener_;
    FileLayout* layout_;
    std::string store_;
    std::map<std::string_view, std::string> named_places_;
};

}  // namespace

void plan_caches(const FileRequest& request, const Homes& homes, const HomeList& list, const Opener& opener,
                 FileLayout& layout) {
    if (!request.caches.empty()) CachePlanner(request, homes, list, opener, layout).run();
}

void make_places_for_caches(FileLayout& layout) {
    std::erase_if(layout.view.caches, [&](const auto& cache) {
        const auto& path = cache.first;
        if (layout.sight_above(path) != Sight::real) return false;
        if (::access(path.c_str(), F_OK) != 0 && !can_be_made(path)) {
            layout.view.mark(path, Sight::real);
            return true;
        }
        std::vector folders{path};
        while (::access(std::string(parent_of(folders.back())).c_str(), F_OK) != 0)
            folders.push_back(std::string(parent_of(folders.back())));
        // Made from the top down, and given back from the bottom up.
        std::vector<BorrowedFolder> borrowed(folders.rbegin(), folders.rend());
        std::ranges::move(borrowed.rbegin(), borrowed.rend(), std::back_inserter(layout.borrowed));
        return false;
    });
}

}  // namespace postern::launcher
