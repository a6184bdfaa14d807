#pragma once

#include <sys/types.h>

namespace postern {

void kill_with_descendants(pid_t pid);

// While it lives, a child and its descendants do not outlive postern, even if postern is killed. It takes a process of
// its own, as PR_SET_PDEATHSIG would end the child alone.
class OrphanGuard {
public:
    explicit OrphanGuard(pid_t child);  // throws Error
    OrphanGuard(const OrphanGuard&) = delete;
    OrphanGuard& operator=(const OrphanGuard&) = delete;
    ~OrphanGuard();

private:
    pid_t guard_;
};

}  // namespace postern
