#pragma once

#include <ctime>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "launcher/file_plan.hpp"

namespace postern::launcher {

// A folder in memory in the place of one that holds a login. A tool saves its login by renaming a draft over it. In the
// real folder the command could read both, as a mount falls off a file that is replaced; nor could it do the same.
//
// The real folder's entries are mounted in the mirror, as open or closed as they were. Small writable files are copies,
// so that they too can be replaced, and postern saves what changes.
class FolderMirror {
public:
    // Call last, once `files` has all else. `logins` are names in the folder, which is resolved.
    FolderMirror(std::string folder, std::set<std::string> logins, FilePlan& plan, std::vector<MemoryFile>& files);

    const std::string& folder() const { return folder_; }
    bool has_closed_entries() const { return has_closed_entries_; }

    // From Fence::open_mirror().
    void attach(Fd inside) { inside_ = std::move(inside); }

    // While the command runs. What fails is left to finish().
    void save_copies();

    // Saves new entries and removals too. Returns lines for the user on what could not be kept.
    std::string finish(const FileLayout& layout);

private:
    bool is_draft(const std::string& name) const;
    void save_copy(const std::string& name, bool is_last);

    std::string folder_;
    std::set<std::string> logins_;
    Fd real_;
    Fd inside_;
    std::set<std::string> mounted_;
    std::map<std::string, std::string> copies_;  // as last saved
    std::time_t saved_at_ = std::time(nullptr);
    bool has_closed_entries_ = false;
};

}  // namespace postern::launcher
