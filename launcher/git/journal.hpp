#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/git/records.hpp"

namespace postern::launcher {

struct Tip {
    std::string commit;
    bool is_users = false;  // a branch first pointed at it while no fenced command was running
};

// What the runs in one repository, earlier and concurrent ones too, remember of who changed it. It is kept in postern's
// state folder, which no command can write. Without that folder nothing counts as the user's.
class Journal {
public:
    // The git folder need not exist.
    Journal(const std::string& state_folder, std::string git_folder);

    // Around the command's life.
    void begin_run();
    void end_run();

    // In the order in which they were first seen.
    std::vector<Tip> tips() const;

    // With those that no run has noted yet.
    std::vector<Tip> present_tips() const;

    // Whether this run's command, or one that was running then, can have changed the file.
    bool changed_in_run(const struct stat& status) const { return change_time(status) >= started_; }
    bool changed_in_any_run(const struct stat& status) const { return change_time(status) >= busy_since_; }

    // That a file with this content at this path was the user's.
    void vouch(const std::string& path, std::string_view content) const;
    bool vouches(const std::string& path, std::string_view content) const;

    // Removing a file takes its mount out of every fence. The latter gives all that went during this run.
    void note_removal(const std::string& path) const;
    std::set<std::string> removals() const;

private:
    bool note_tips(bool are_users, std::string& fingerprint) const;
    void add_note(const std::string& note) const;
    std::vector<std::string> notes() const;

    std::string git_folder_;
    std::string files_;  // how their names start
    Fd running_;
    FileTime started_ = 0;
    FileTime busy_since_ = 0;
};

}  // namespace postern::launcher
