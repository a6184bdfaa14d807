#include "secrets/settings/tracked_files.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/paths/regions.hpp"
#include "launcher/git/history.hpp"
#include "launcher/git/index.hpp"
#include "launcher/plan/git_paths.hpp"

namespace postern::secrets {

bool TrackedFiles::has(const std::string& resolved, std::string_view content) {
    const auto* blobs = blobs_like(resolved);
    return blobs && std::ranges::count(blobs->ids, blobs->format.id_of("blob", content)) > 0;
}

std::string TrackedFiles::users_version(const std::string& resolved, const launcher::FileLayout& layout) {
    constexpr std::size_t most_namesakes = 64;
    const auto* blobs = blobs_like(resolved);
    if (!blobs || layout.sight(blobs->common_folder + "/objects") != launcher::Sight::real) return {};
    launcher::ObjectStore objects(blobs->common_folder, cache_folder_, layout.places);
    launcher::History history(launcher::Journal(cache_folder_, blobs->common_folder).present_tips(), objects);
    const auto name = resolved.substr(blobs->top.size() + 1);
    const auto latest = history.users_blob(name);
    // The latest may be another branch's.
    if (!latest.empty() && blobs->ids.size() <= most_namesakes && std::ranges::count(blobs->ids, latest) == 0) {
        for (const auto& id : blobs->ids)
            if (auto staged = objects.read("blob", id); staged && history.is_users(name, *staged))
                return std::move(*staged);
    }
    return objects.read("blob", latest).value_or("");
}

// Those with its file name in its working tree's index, if there are any.
const TrackedFiles::Blobs* TrackedFiles::blobs_like(const std::string& resolved) {
    for (auto top = parent_of(resolved); top != "/"; top = parent_of(top)) {
        if (::access(join_path(top, ".git").c_str(), F_OK) != 0) continue;
        const auto [place, is_new] = known_.try_emplace({std::string(top), resolved.substr(resolved.rfind('/') + 1)});
        auto& [key, blobs] = *place;
        if (is_new) blobs = blobs_named(key.first, key.second);
        return blobs.ids.empty() ? nullptr : &blobs;
    }
    return nullptr;
}

TrackedFiles::Blobs TrackedFiles::blobs_named(const std::string& top, const std::string& name) const try {
    Resolver resolve;
    auto folder = pointer_in(top + "/.git", "gitdir:", resolve);
    if (folder.empty()) folder = top + "/.git";
    const auto common = launcher::common_folder(folder, resolve);
    const auto format = launcher::ObjectFormat::of(common);
    return {format, launcher::blobs_in_index(folder, format, name, cache_folder_), top, common};
} catch (const Error&) {
    return {};
}

}  // namespace postern::secrets
