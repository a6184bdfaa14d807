#include "secrets/settings/tracked_files.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/paths/regions.hpp"
#include "launcher/git/index.hpp"
#include "launcher/plan/git_paths.hpp"

namespace postern::secrets {

bool TrackedFiles::has(const std::string& resolved, std::string_view content) {
    for (auto top = parent_of(resolved); top != "/"; top = parent_of(top)) {
        if (::access(join_path(top, ".git").c_str(), F_OK) != 0) continue;
        const auto [place, is_new] = known_.try_emplace({std::string(top), resolved.substr(resolved.rfind('/') + 1)});
        auto& [key, blobs] = *place;
        if (is_new) blobs = blobs_named(key.first, key.second);
        return !blobs.ids.empty() && std::ranges::count(blobs.ids, blobs.format.id_of("blob", content)) > 0;
    }
    return false;
}

TrackedFiles::Blobs TrackedFiles::blobs_named(const std::string& top, const std::string& name) const try {
    Resolver resolve;
    auto folder = pointer_in(top + "/.git", "gitdir:", resolve);
    if (folder.empty()) folder = top + "/.git";
    const auto format = launcher::ObjectFormat::of(launcher::common_folder(folder, resolve));
    return {format, launcher::blobs_in_index(folder, format, name, cache_folder_)};
} catch (const Error&) {
    return {};
}

}  // namespace postern::secrets
