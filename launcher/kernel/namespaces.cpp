#include "launcher/kernel/namespaces.hpp"

#include <fmt/core.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <set>

#include "base/kernel_files.hpp"
#include "base/paths/regions.hpp"
#include "base/text.hpp"
#include "launcher/kernel/capabilities.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {
namespace {

struct IdRange {
    unsigned long first = 0;
    unsigned long count = 1;
};

std::string map_line(IdRange range) {
    return fmt::format("{0} {0} {1}\n", range.first, range.count);
}

// The ids that exist in this process's own namespace.
std::vector<IdRange> known_ids(const char* map) {
    std::vector<IdRange> ranges;
    const auto text = read_kernel_file(map);
    for (const auto line : split_list(text, '\n'))
        if (const auto numbers = split_list(line, ' '); numbers.size() == 3)
            ranges.push_back({std::stoul(std::string(numbers[0])), std::stoul(std::string(numbers[2]))});
    return ranges;
}

bool is_known(unsigned long id, const std::vector<IdRange>& ranges) {
    return std::ranges::any_of(ranges, [&](auto range) { return id >= range.first && id - range.first < range.count; });
}

bool can_map_others() {
    return ::geteuid() == 0 && has_capability(CAP_SETUID) && has_capability(CAP_SETGID);
}

}  // namespace

pid_t fork_into(int namespaces) {
    const auto pid = static_cast<pid_t>(::syscall(SYS_clone, namespaces | SIGCHLD, nullptr, nullptr, nullptr, nullptr));
    require(pid >= 0, FenceStep::namespaces, "cannot make a user namespace (clone)");
    return pid;
}

void enter_new(int namespaces) {
    require(::unshare(namespaces) == 0, FenceStep::namespaces, "cannot make network and mount namespaces (unshare)");
}

IdMaps IdMaps::usual() {
    if (!can_map_others()) return {map_line({::geteuid()}), map_line({::getegid()})};
    IdMaps maps;
    for (const auto range : known_ids("/proc/self/uid_map")) maps.users += map_line(range);
    for (const auto range : known_ids("/proc/self/gid_map")) maps.groups += map_line(range);
    return maps;
}

void IdMaps::give_to(pid_t pid) const {
    const Fd process(::open(fmt::format("/proc/{}", pid).c_str(), O_PATH | O_CLOEXEC));
    require(process && write_kernel_file("uid_map", users, process.get()) &&
                write_kernel_file("setgroups", "deny", process.get()) &&
                write_kernel_file("gid_map", groups, process.get()),
            FenceStep::id_maps, "cannot map ids into the user namespace (uid_map, gid_map)");
}

std::optional<Guest> Guest::needed_for(const std::vector<std::string>& paths) {
    if (!can_map_others()) return std::nullopt;
    const auto known_users = known_ids("/proc/self/uid_map");
    const auto known_groups = known_ids("/proc/self/gid_map");
    std::set<uid_t> users{0};
    std::set<gid_t> groups{::getegid()};
    for (const auto& start : paths) {
        for (auto path = start; path != "/"; path.resize(parent_of(path).size())) {
            struct stat status{};
            if (::stat(path.c_str(), &status) != 0 || status.st_uid == 0) continue;
            const bool only_passed_through = path != start && (status.st_mode & S_IXOTH);
            if (only_passed_through || !is_known(status.st_uid, known_users) || !is_known(status.st_gid, known_groups))
                continue;
            users.insert(status.st_uid);
            groups.insert(status.st_gid);
        }
    }
    Guest guest{.unmapped_group = 1};
    while (groups.contains(guest.unmapped_group)) ++guest.unmapped_group;
    if (users.size() == 1 || !is_known(guest.unmapped_group, known_groups)) return std::nullopt;
    for (const auto user : users) guest.maps.users += map_line({user});
    for (const auto group : groups) guest.maps.groups += map_line({group});
    return guest;
}

void forbid_mount_namespaces(int settings) {
    require(write_kernel_file("user/max_mnt_namespaces", "0", settings), FenceStep::proc,
            "cannot forbid further mount namespaces (user.max_mnt_namespaces)");
}

}  // namespace postern::launcher
