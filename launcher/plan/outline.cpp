#include "launcher/plan/outline.hpp"

#include <algorithm>
#include <map>

#include "launcher/plan/layout.hpp"
#include "launcher/plan/mount_list.hpp"

namespace postern::launcher {
namespace {

void add_way(std::string folder, const FileLayout& layout, std::set<std::string>& ways) {
    while (layout.sight(folder) == Sight::shut && ways.insert(folder).second) folder.resize(parent_of(folder).size());
}

EntryType type_of_place(const Mount& mount) {
    if (mount.is_folder) return EntryType::folder;
    std::error_code ignored;
    const bool is_link = mount.kind == Mount::Kind::shown && std::filesystem::is_symlink(mount.path, ignored);
    return is_link ? EntryType::link : EntryType::file;
}

}  // namespace

void add_outlines(const FileLayout& layout, MountList& list) {
    std::set<std::string> ways;
    std::map<std::string, std::vector<FolderEntry>, std::less<>> places;  // by folder
    for (const auto& folder : layout.view.outlined) add_way(folder, layout, ways);
    std::erase_if(list.mounts, [&](const Mount& mount) {
        if (mount.base != Sight::shut) return false;
        const std::string folder(parent_of(mount.path));
        add_way(folder, layout, ways);
        const auto type = type_of_place(mount);
        places[folder].push_back({mount.path.substr(mount.path.rfind('/') + 1), type});
        return type == EntryType::link;
    });

    std::map<std::string, std::string, std::less<>> names;  // of the ways
    for (std::size_t index = 0; index < list.mounts.size(); ++index)
        if (auto& mount = list.mounts[index]; mount.kind == Mount::Kind::hidden && ways.contains(mount.path)) {
            mount.kind = Mount::Kind::outline;
            names.emplace(mount.path, std::to_string(index));
        }
    for (const auto& path : ways) {
        if (!names.contains(path)) names[path] = names.at(std::string(parent_of(path))) + path.substr(path.rfind('/'));
        // A closed folder may be listed: Bun and others give up at a folder above the workspace that cannot be.
        auto listing = list_folder(path);
        const bool is_hidden = layout.hidden.at(path);
        list.outlines.push_back({names[path], path, listing.complete && !is_hidden, !is_hidden, std::move(places[path]),
                                 std::move(listing.entries)});
    }
}

}  // namespace postern::launcher
