#include "launcher/plan/outline.hpp"

#include <algorithm>
#include <map>

#include "launcher/plan/layout.hpp"
#include "launcher/plan/listing.hpp"
#include "launcher/plan/mount_list.hpp"

namespace postern::launcher {
namespace {

using EntriesByPath = std::map<std::string, OutlineEntry>;

// Empty if it is no link.
std::string link_target(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::read_symlink(path, ignored);
}

void add_way(std::string folder, const FileLayout& layout, std::set<std::string>& ways) {
    while (layout.sight(folder) == Sight::shut && ways.insert(folder).second) folder.resize(parent_of(folder).size());
}

// The names in a closed folder may be listed: Bun and others give up at a folder above the workspace that cannot be.
void add_folder_outline(const std::string& folder, const FileLayout& layout, EntriesByPath& entries) {
    using enum OutlineEntry::Kind;
    const auto listing = list_folder(folder);
    const bool is_hidden = layout.hidden.at(folder);
    entries[folder] = {.kind = listing.complete && !is_hidden ? listable : unlistable};
    for (const auto& [name, type] : listing.entries) {
        auto path = join_path(folder, name);
        auto target = type == EntryType::link && !is_hidden ? link_target(path) : std::string();
        const auto stub = type == EntryType::folder ? folder_stub : file_stub;
        const auto kind = target.empty() ? stub : link;
        entries.try_emplace(std::move(path), OutlineEntry{.kind = kind, .target = std::move(target)});
    }
}

}  // namespace

void add_outlines(const FileLayout& layout, MountList& list) {
    using enum OutlineEntry::Kind;
    EntriesByPath entries;
    std::set<std::string> ways;
    for (const auto& folder : layout.view.outlined) add_way(folder, layout, ways);
    std::erase_if(list.mounts, [&](const Mount& mount) {
        if (mount.base != Sight::shut) return false;
        add_way(std::string(parent_of(mount.path)), layout, ways);
        auto& entry = entries[mount.path] = {.kind = mount.is_folder ? folder_place : file_place};
        if (mount.kind == Mount::Kind::shown && !mount.is_folder) entry.target = link_target(mount.path);
        if (!entry.target.empty()) entry.kind = link;
        return entry.kind == link;
    });
    for (const auto& folder : ways) add_folder_outline(folder, layout, entries);

    std::map<std::string_view, std::size_t> owners;  // of the folders
    for (std::size_t index = 0; index < list.mounts.size(); ++index)
        if (auto& mount = list.mounts[index]; mount.kind == Mount::Kind::hidden && ways.contains(mount.path)) {
            mount.kind = Mount::Kind::outline;
            owners.emplace(mount.path, index);
        }
    for (auto& [path, entry] : entries) {
        const bool is_way = entry.kind == listable || entry.kind == unlistable;
        entry.mount = owners.at(is_way && owners.contains(path) ? std::string_view(path) : parent_of(path));
        if (is_way) owners.emplace(path, entry.mount);
        entry.path = path;
        list.outlines.push_back(std::move(entry));
    }
}

}  // namespace postern::launcher
