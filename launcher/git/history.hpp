#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/git/journal.hpp"
#include "launcher/git/objects.hpp"

namespace postern::launcher {

// The ids that git may give a file with this content.
std::set<std::string> blob_ids(ObjectFormat format, std::string_view content);

// Tells which versions of a file come from commits that no fenced command wrote. Paths start at the working tree's top.
class History {
public:
    History(const Journal& journal, ObjectStore& objects) : journal_(&journal), objects_(&objects) {}

    // For a repository that has no journal.
    History(std::vector<Tip> tips, ObjectStore& objects) : objects_(&objects), tips_(std::move(tips)) {}

    // Whether one of the user's commits had this content at `path` before any other commit did.
    bool is_users(std::string_view path, std::string_view content);

    // Whether anyone's commit has it.
    bool is_committed(std::string_view path, std::string_view content);

    // The id of the file at `path` in the latest of the user's tips that has one, or nothing.
    std::string users_blob(std::string_view path);

    // Whether the user has ever committed a file at `path`, or an earlier run has committed this content there.
    bool is_tracked(std::string_view path, std::string_view content);

    // Whether one of the user's commits has nothing at `path`.
    bool was_ever_absent(std::string_view path);

private:
    struct Commit {
        std::string tree;
        std::vector<std::string> parents;
    };
    using Match = std::function<bool(const std::string& blob)>;

    // Nothing if no commit matches, or else whether the first that does is the user's.
    std::optional<bool> find(std::string_view path, const Match& users, const Match& others);
    Match is_content(std::string_view content);
    const Commit& commit(const std::string& id);
    const std::string& entry(const std::string& tree, std::string_view name);
    std::string blob_at(const std::string& commit_id, std::string_view path);

    const Journal* journal_ = nullptr;
    ObjectStore* objects_;
    std::vector<Tip> tips_;
    std::map<std::string, Commit> commits_;
    std::map<std::string, std::string> entries_;  // by a tree's id and a name in it
};

}  // namespace postern::launcher
