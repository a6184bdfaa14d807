#include "launcher/protect/clone.hpp"

#include <fcntl.h>

#include "base/git_config.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "launcher/git/harmless_settings.hpp"
#include "launcher/git/object_id.hpp"

namespace postern::launcher {
namespace {

bool has_only_outside_remotes(const std::string& top, const std::string& git_folder, const FileLayout& layout) {
    bool has_remote = false;
    for (const auto& setting : parse_git_config(read_settings_file(git_folder + "/config").value_or(""))) {
        if (setting.name != "remote.url") continue;
        const auto path = local_remote(setting);
        if (path && layout.places.reach(join_path(top, *path))) return false;
        has_remote = true;
    }
    return has_remote;
}

}  // namespace

bool was_made_in_run(const std::string& path, const Journal& journal) {
    struct statx details{};
    if (::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BTIME, &details) != 0 ||
        (details.stx_mask & STATX_BTIME) == 0)
        return false;
    struct stat status{};
    status.st_ctim = {details.stx_btime.tv_sec, details.stx_btime.tv_nsec};
    return journal.changed_in_run(status);
}

// A clone packs the refs that it gets, and a fetch lists them in FETCH_HEAD. After "^" comes a tag's commit.
std::vector<Tip> fetched_tips(const std::string& top, const std::string& git_folder, const FileLayout& layout) {
    std::vector<Tip> tips;
    if (!has_only_outside_remotes(top, git_folder, layout)) return tips;
    for (const auto* name : {"/FETCH_HEAD", "/shallow", "/packed-refs"}) {
        const auto text = read_regular_file(git_folder + name, limits::git_packed_refs_bytes).value_or("");
        for (auto line : split_list(text, '\n')) {
            if (line.starts_with('^')) line.remove_prefix(1);
            const auto id = line.substr(0, line.find_first_of(" \t"));
            if (is_object_id(id) && !line.substr(id.size()).starts_with(" refs/heads/"))
                tips.push_back({std::string(id), true});
        }
    }
    return tips;
}

}  // namespace postern::launcher
