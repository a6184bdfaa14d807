#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/file_plan.hpp"
#include "launcher/synced_folder.hpp"

namespace postern::launcher {

// A folder in memory in the place of one that holds a login. A tool saves its login by renaming a draft over it. In the
// real folder the command could read both, as a mount falls off a file that is replaced; nor could it do the same.
//
// The real folder's entries are mounted in the mirror, as open or closed as they were. Small writable files are copies,
// so that they too can be replaced. These and all that the command makes are synced with the real folder. A name that
// only the real folder has is never brought in, as a login's draft can have any.
class FolderMirror {
public:
    // Whether `text` has a credential that `seen` lacks.
    using CredentialTest = std::function<bool(std::string_view path, std::string_view text, std::string_view seen)>;

    // Call last, once `files` has all else. `logins` and `states` are names in the folder, which is resolved. A state
    // is a JSON file that every session of the tool updates.
    FolderMirror(std::string folder, std::set<std::string> logins, std::set<std::string> states, FilePlan& plan,
                 std::vector<MemoryFile>& files);

    const std::string& folder() const { return folder_; }
    bool has_closed_entries() const { return has_closed_entries_; }

    // Before the command starts. `inside` is from Fence::open_mirror().
    void attach(Fd inside, CredentialTest gains_credential);

    // While the command runs. What fails is tried again the next time.
    void sync();

    // The last sync, which takes in what had to wait. Returns lines for the user on what was not simply saved.
    std::string finish();

private:
    // An entry on both sides. They differ after a merge, which appends to each what the other gained.
    struct Pair {
        EntryVersion inside;
        EntryVersion outside;
        bool is_behind = false;   // the outside has something that the command has not been given
        bool is_settled = false;  // old enough that any write changes its status
    };

    bool is_draft(const std::string& name) const;
    bool is_protected(const std::string& path) const;
    bool must_wait(const std::string& path, const struct stat& status) const;
    void attempt(const std::string& path, const std::function<void()>& step);
    void find_entries(const std::string& folder, std::size_t depth, std::vector<std::string>& paths);
    void sync_entry(const std::string& path);
    void reconcile(const std::string& path, Pair& base, Pair& now);
    bool merge_state(const std::string& path, const Pair& base, Pair& now);
    void keep_beside(const std::string& path, const Pair& base, Pair& now);
    bool may_follow(const std::string& path, const Pair& now);
    std::string shown(const std::string& path) const;

    std::string folder_;
    std::set<std::string> logins_;
    std::set<std::string> states_;
    const FileLayout* layout_;
    bool is_readable_;
    SyncedFolder real_;
    SyncedFolder inside_;
    CredentialTest gains_credential_;
    std::set<std::string> mounted_;
    std::map<std::string, Pair> synced_;  // as last synced, by relative path
    std::set<std::string> notes_;
    std::set<std::string> dropped_;
    std::map<std::string, std::string> failures_;
    bool has_ended_ = false;
    bool has_closed_entries_ = false;
};

}  // namespace postern::launcher
