#pragma once

#include <linux/seccomp.h>
#include <sys/types.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/fd.hpp"

namespace postern::launcher {

// Does the job of Landlock's right for Unix sockets on kernels without it: of the sockets that have a path, the command
// reaches those that were allowed and those that listen inside.
//
// A thread could change a call's address or descriptor after a check. So the broker takes copies of both, and makes
// each connect() itself, of any family. It knows a socket by its file, since paths can be moved.
class SocketBroker {
public:
    // A folder stands for the sockets that are directly in it now.
    explicit SocketBroker(const std::vector<std::string>& allowed);

    // Answers the calls of filter_system_calls(), in a process that the filter does not cover. Ends by throwing.
    [[noreturn]] void serve(const Fd& calls);

private:
    void admit(Fd file);
    Fd admitted_file(pid_t thread, const char* path) const;
    void note_listener(const Fd& calls, const seccomp_notif& call);
    void connect_for(const Fd& calls, const seccomp_notif& call) const;

    std::map<std::pair<dev_t, ino_t>, Fd> files_;  // kept open, so that no other file gets their numbers
};

}  // namespace postern::launcher
