#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "launcher/git/request.hpp"
#include "launcher/protect/repository.hpp"

namespace postern::launcher {

// Changes protected files in working trees for git, as long as each new version is the user's. In place of any other
// the old file stays, and during the run git takes it for unchanged, so that a commit does not undo what git meant to
// write. Paths are resolved. The calls throw Error if a file cannot be changed.
class Checkouts {
public:
    Checkouts(Repository& repository, OpenCopy open_copy);

    GitAnswer remove_file(const std::string& path, bool is_by_name);
    GitAnswer remove_folder(const std::string& path);
    GitAnswer make_folder(const std::string& path);
    GitAnswer create_file(const std::string& path) const;
    GitAnswer write_file(const std::string& path, const std::string& content, unsigned mode);

    // git has written the files, and is about to rename PATH.lock to the index at `path`.
    void finish(const std::string& path);

    // The files that are not as git has them. From here on git sees that they differ.
    std::vector<HeldFile> take_kept();

private:
    struct Kept {
        const WorkingTree* tree = nullptr;
        bool was_to_go = false;
    };

    struct Conflict {
        const WorkingTree* tree = nullptr;
        std::string text;  // with git's markers
    };

    std::string git_command(std::string_view words, const std::string& path, const WorkingTree& tree) const;
    std::string reveal(const std::string& path, const WorkingTree& tree) const;
    bool is_unmerged(const std::string& path, const WorkingTree& tree) const;
    std::string conflict_message(const std::string& path, const Conflict& conflict) const;
    bool is_guarded(const std::string& path) const;
    const WorkingTree* tree_in_checkout(const std::string& path) const;
    ObjectFormat format_of(const WorkingTree& tree) const;
    void remember_version(const std::string& path, const WorkingTree& tree);
    bool may_go(const std::string& path, const WorkingTree& tree);
    void carry_out_removals(const std::string& folder);
    void remove_entry(const std::string& path, int flags);
    void keep(const std::string& path, const WorkingTree& tree);

    Repository* repository_;
    OpenCopy open_copy_;
    std::set<std::string> movable_;
    // git removes a file before it writes the new version, so a removal waits to see whether one comes.
    std::map<std::string, const WorkingTree*> removals_;
    std::map<std::string, Kept> kept_;
    std::map<std::string, Conflict> conflicts_;
};

}  // namespace postern::launcher
