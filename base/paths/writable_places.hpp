#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/paths/regions.hpp"
#include "base/paths/user_folders.hpp"

namespace postern {

// Where a fenced command, of this run or an earlier one, may have planted something: the workspace (in any mode), the
// repository round it and its git folder, the temporary folders, the projects' caches, and `others`, which is what a
// policy makes writable. Cheap to make. Safe to share between threads.
class WritablePlaces {
public:
    WritablePlaces(const std::filesystem::path& workspace, const UserFolders& folders,
                   const std::vector<std::filesystem::path>& others = {});

    // For a name that commands find read-only. If it is a link to a file of that name beyond their reach, as a dotfile
    // manager makes, it does not count as planted.
    void accept_users_link(const std::filesystem::path& path);

    // Whether `path` lies in one of them, or is reached through a link that does. A relative path starts at the
    // workspace, here and below.
    bool reach(const std::filesystem::path& path) const;

    // Whether one of the links on its way lies in them.
    bool is_redirected(const Resolved& found) const;

    // Resolves the links in `path`, which need not exist. Throws Error if one of them lies in these places.
    std::filesystem::path resolve_unless_redirected(const std::filesystem::path& path) const;

    // Opens a file that postern itself writes, creating it with `permissions`. `flags` is O_APPEND, O_TRUNC or 0.
    // In these places it follows no link, hard or symbolic, and opens only a regular file. A name such as
    // /dev/stderr or /dev/fd/3 gives a copy of that descriptor. Throws Error.
    Fd open_for_writing(const std::filesystem::path& path, int flags, unsigned permissions = 0600) const;

    // The same for a path that was resolved before the command ran, wherever it lies: it follows no link at all.
    static Fd open_resolved(const std::filesystem::path& path, unsigned permissions);

    const std::filesystem::path& workspace() const { return workspace_; }

private:
    bool may_be_planted(const std::string& link) const { return places_.above(link) && !users_links_.contains(link); }
    Resolved resolve_without_planted_links(const std::string& path) const;

    std::filesystem::path workspace_;
    Regions places_;
    std::set<std::string> users_links_;
};

}  // namespace postern
