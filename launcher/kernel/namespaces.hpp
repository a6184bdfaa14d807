#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace postern::launcher {

// Like fork(), with the child in new namespaces. The caller must have one thread.
pid_t fork_into(int namespaces);

void enter_new(int namespaces);

// The contents of uid_map and gid_map. Every id keeps its number.
struct IdMaps {
    std::string users;
    std::string groups;

    // The caller's own ids; for root all there are, so that files show their real owners.
    static IdMaps usual();
    void give_to(pid_t pid) const;

    auto fields(auto& archive) { return archive(users, groups); }
};

// Root with no capabilities cannot work in a checkout that another user owns. It then keeps those that override file
// permissions, which the kernel honours only for files whose owner and group are both in these maps.
struct Guest {
    IdMaps maps;
    gid_t unmapped_group = 0;  // for what must stay shut to it

    // For root, if another user owns one of `paths` or a folder above one.
    static std::optional<Guest> needed_for(const std::vector<std::string>& paths);

    auto fields(auto& archive) { return archive(maps, unmapped_group); }
};

// In a mount namespace of its own, a command could rename and delete what is protected in this one.
// `settings` is a writable /proc/sys.
void forbid_mount_namespaces(int settings);

}  // namespace postern::launcher
