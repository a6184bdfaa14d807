#include "launcher/plan/hiding.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "launcher/plan/default_paths.hpp"
#include "launcher/plan/listing.hpp"

namespace postern::launcher {
namespace {

class HidePlanner {
public:
    HidePlanner(const Homes& homes, Resolver& resolve, FileLayout& layout)
        : homes_(homes), resolve_(resolve), layout_(layout) {}

    void run(const FileRequest& request) {
        auto mixed = homes_.expand(default_paths::mixed);
        std::ranges::copy(homes_.all(), std::back_inserter(mixed));
        for (const auto& named : request.show) {
            const auto path = layout_.places.resolve_unless_redirected(named).native();
            const auto is_in_it = [&](const auto& folder) { return is_within(locate(folder).path, path); };
            if (std::ranges::any_of(mixed, is_in_it)) {
                layout_.shown_without_credentials.insert(path);
            } else {
                shown_.mark(path, true);
            }
        }
        for (const auto& path : homes_.expand(default_paths::hidden)) hide_by_default(locate(path));
        for (const auto& home : homes_.all()) sort_ssh_folder(locate(home + "/.ssh"));
        for (const auto& path : homes_.expand(default_paths::often_linked)) hide_linked_entries(locate(path));
        hide_kerberos_tickets();
        for (const auto& path : request.hide) hide_named(locate(path.native()));
        for (const auto& [path, shown] : shown_.marks()) uncover(path);
        layout_.view.shown = shown_;
        if (hides_home_) uncover_writable();
        for (const auto& path : request.write) refuse_if_covered(locate(path.native()).path);
        std::erase_if(layout_.named_writable, [&](const auto& path) { return layout_.hidden.at(path); });
        if (layout_.hidden.at(layout_.workspace))
            throw Error(fmt::format("the current folder, {}, is hidden: change to another{}", layout_.workspace,
                                    firm_.at(layout_.workspace) ? "" : ", or add --show ."));
    }

private:
    Resolved locate(std::string_view path) { return resolve_(join_path(layout_.workspace, path)); }

    void hide(const Resolved& found) {
        // Such as NETRC=/dev/null. The fence's /dev and /proc hold nothing of the outside's.
        if (S_ISCHR(found.mode) || (is_within(found.path, "/proc") && !found.exists())) return;
        layout_.hidden.mark(found.path, true);
        layout_.links.insert(found.links.begin(), found.links.end());
    }

    void hide_by_default(const Resolved& found) {
        if (!shown_.at(found.path) && !layout_.scratch.contains(found.path)) hide(found);
    }

    void sort_ssh_folder(const Resolved& folder) {
        if (!folder.is_folder() || shown_.at(folder.path)) return;
        for (const auto& name : names_in_folder(folder.path)) {
            const auto entry = join_path(folder.path, name);
            const auto found = resolve_(entry);
            if (std::ranges::any_of(default_paths::public_in_ssh, [&](auto end) { return name.ends_with(end); }))
                layout_.hidden.mark(entry, false);
            else
                hide_if_kept_elsewhere(found);
        }
    }

    void hide_linked_entries(const Resolved& folder) {
        if (!folder.is_folder() || shown_.at(folder.path)) return;
        for (const auto& name : names_in_folder(folder.path))
            if (const auto entry = join_path(folder.path, name); !shown_.at(entry))
                hide_if_kept_elsewhere(resolve_(entry));
    }

    void hide_kerberos_tickets() {
        const auto hide_ticket = [&](const std::string& path) {
            // Anyone can leave a link of such a name, and the library follows none.
            if (std::error_code ignored; !std::filesystem::is_symlink(path, ignored)) hide_by_default(locate(path));
        };
        for (const auto& entry : list_folder("/tmp").entries)
            if (entry.name.starts_with("krb5cc")) hide_ticket("/tmp/" + entry.name);
        // The usual name is watched for where a ticket may come during the run.
        const auto usual = fmt::format("/tmp/krb5cc_{}", ::getuid());
        if (resolve_("/etc/krb5.conf").exists() || ::access(usual.c_str(), F_OK) == 0) hide_ticket(usual);
        if (const char* chosen = std::getenv("KRB5CCNAME")) {
            const std::string_view name = chosen;  // such as FILE:/path
            const auto path = name.substr(name.rfind(':') + 1);
            if (path.starts_with('/') && !is_within(layout_.workspace, path)) hide_ticket(std::string(path));
        }
    }

    void hide_if_kept_elsewhere(const Resolved& found) {
        const bool holds_too_much = is_within(layout_.home, found.path) || is_within(layout_.workspace, found.path);
        if (!found.links.empty() && (found.is_file() || found.is_folder()) && !holds_too_much) hide_by_default(found);
    }

    // A hidden home keeps holes for the repository and for what is writable or shown. Any other named hide has none.
    void hide_named(const Resolved& found) {
        if (found.path == "/") throw Error("cannot hide /: the command would have nothing to run");
        if (found.path == "/dev" || found.path == "/proc")
            throw Error(fmt::format("cannot hide {}: the fence has its own", found.path));
        if (const auto descriptor = found.descriptor()) layout_.hidden_descriptors.push_back(*descriptor);
        const bool holds_home = is_within(layout_.home, found.path);
        hides_home_ = hides_home_ || holds_home;
        if (!holds_home) firm_.mark(found.path, true);
        std::vector<std::string> holes;
        for (const auto& [path, hidden] : layout_.hidden.marks())
            if (!hidden && is_within(path, found.path)) holes.push_back(path);
        for (const auto& path : holes) layout_.hidden.mark(path, true);
        hide(found);
        if (found.exists()) layout_.named_hidden.push_back(found.path);
    }

    void uncover(const std::string& path) {
        if (!firm_.at(path) && layout_.hidden.at(path)) layout_.hidden.mark(path, false);
    }

    void uncover_writable() {
        const auto uncover_unless_secret = [&](const std::string& path) {
            const auto covers = [&](const auto& mark) {
                return mark.second && is_within(path, mark.first) && !is_within(layout_.home, mark.first);
            };
            if (!is_within(layout_.home, path) && std::ranges::none_of(layout_.hidden.marks(), covers)) uncover(path);
        };
        uncover_unless_secret(layout_.workspace);
        if (!layout_.git_top.empty()) uncover_unless_secret(layout_.git_top);  // git looks at all of it
        for (const auto& [path, writable] : layout_.writable.marks())
            if (writable) uncover_unless_secret(path);
    }

    void refuse_if_covered(const std::string& path) const {
        if (layout_.hidden.at(path) && !firm_.at(path))
            throw Error(fmt::format("cannot make {0} writable: it is hidden; add --show {0}", path));
    }

    const Homes& homes_;
    Resolver& resolve_;
    FileLayout& layout_;
    Regions shown_;
    Regions firm_;
    bool hides_home_ = false;
};

}  // namespace

void plan_hiding(const FileRequest& request, const Homes& homes, Resolver& resolve, FileLayout& layout) {
    HidePlanner(homes, resolve, layout).run(request);
}

}  // namespace postern::launcher
