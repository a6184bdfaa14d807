#include "launcher/kernel/landlock.hpp"

#include <fmt/core.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "base/kernel_files.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {
namespace {

// The first version of Landlock with each right. The numbers are spelt out, as the system's headers may be older.
constexpr long version_with_refer = 2;
constexpr long version_with_truncate = 3;
constexpr long version_with_scopes = 6;
constexpr long version_with_unix_sockets = 9;

constexpr std::uint64_t right_write = 1U << 1;
constexpr std::uint64_t right_refer = 1U << 13;
constexpr std::uint64_t right_truncate = 1U << 14;
constexpr std::uint64_t right_resolve_unix = 1U << 16;
constexpr std::uint64_t scope_signals = 1U << 1;

struct RulesetAttributes {
    std::uint64_t files;
    std::uint64_t network;
    std::uint64_t scopes;
};

bool grant(const Fd& ruleset, int beneath, std::uint64_t rights) {
    const landlock_path_beneath_attr rule{rights, beneath};
    return ::syscall(SYS_landlock_add_rule, ruleset.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

void grant(const Fd& ruleset, const std::string& path, std::uint64_t rights) {
    const Fd beneath = open_without_links(path, O_PATH);
    require(beneath ? grant(ruleset, beneath.get(), rights) : errno == ENOENT || errno == EACCES, FenceStep::other,
            "cannot add a Landlock rule for " + path);
}

// A file that is handed over lies on the outside's mount, where it may be writable. A socket may bring more of them.
bool may_lead_past_mounts(int descriptor) {
    struct stat status{};
    if (::fstat(descriptor, &status) != 0 || S_ISSOCK(status.st_mode)) return true;
    return S_ISREG(status.st_mode) && (::fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY;
}

}  // namespace

Landlock::Landlock() : version_(::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION)) {}

bool Landlock::guards_unix_sockets() const {
    return version_ >= version_with_unix_sockets;
}

bool Landlock::guards_signals() const {
    return version_ >= version_with_scopes;
}

std::string Landlock::description() const {
    if (guards_unix_sockets()) return "Landlock";
    return version_ < version_with_refer ? "no Landlock" : fmt::format("only Landlock {}", version_);
}

void Landlock::restrict_self(const std::vector<std::string>& writable, const std::vector<std::string>& sockets,
                             const std::vector<int>& inherited) const {
    if (version_ < version_with_refer) return;  // any ruleset would forbid moving files between folders
    // With this right in the ruleset, each open() for reading walks the path up too. Mounts refuse the rest.
    const bool guards_truncating = !sockets.empty() || std::ranges::any_of(inherited, may_lead_past_mounts);
    const auto writing = right_write | (guards_truncating && version_ >= version_with_truncate ? right_truncate : 0);
    const RulesetAttributes attributes{writing | right_refer | (guards_unix_sockets() ? right_resolve_unix : 0), 0,
                                       guards_signals() ? scope_signals : 0};
    const Fd ruleset(static_cast<int>(::syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0)));
    require(static_cast<bool>(ruleset), FenceStep::other, "cannot make a Landlock ruleset");

    grant(ruleset, "/", right_refer);
    for (const auto& path : writable) grant(ruleset, path, writing);
    if (guards_unix_sockets())
        for (const auto& path : sockets) grant(ruleset, path, right_resolve_unix);
    // This fails for pipes and sockets, which Landlock leaves alone anyway.
    for (const int descriptor : inherited)
        if ((::fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY) grant(ruleset, descriptor, writing);
    require(::syscall(SYS_landlock_restrict_self, ruleset.get(), 0) == 0, FenceStep::other, "cannot apply Landlock");
}

}  // namespace postern::launcher
