#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "launcher/plan/mount_list.hpp"

namespace postern::launcher {

// A mount falls off when something outside replaces its file, as `git config` and every token refresh do, and a hidden
// file that does not exist cannot be covered. This watches their folders and covers them as they appear.
// It uses dnotify, because closing an inotify descriptor would add milliseconds to every run.
class MountGuard {
public:
    explicit MountGuard(const MountList& list) : list_(list) {}

    // The signal that reports a change, with the folder's descriptor. SIGIO says that some were lost.
    static int change_signal();

    void check_all();
    void check_folder(int descriptor);

private:
    struct Watch {
        Fd folder;
        std::vector<const Mount*> mounts;
    };

    void check(const Mount& mount);
    Watch* watch(const std::string& folder);

    const MountList& list_;
    std::map<std::string, Watch> watches_;
};

}  // namespace postern::launcher
