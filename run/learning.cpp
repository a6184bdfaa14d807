#include "run/learning.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/say.hpp"
#include "base/text.hpp"
#include "policy/saving.hpp"

namespace postern::run {
namespace {

void say_learned(std::span<const policy::Destination> hosts) {
    say(hosts.empty() ? "learned nothing: the command reached no host that was not listed already"
                      : "this policy would have allowed the unlisted hosts that the command reached:\n" +
                            policy::learned_policy(hosts));
}

// A name that leads nowhere may be a slip, and whoever registers it later would be allowed.
std::vector<policy::Destination> hosts_reached(const audit::Tally& tally) {
    std::vector<policy::Destination> hosts;
    for (const auto& [host, entry] : tally.learned.entries) {
        if (tally.failed.entries.contains(host) && !tally.allowed.entries.contains(host)) {
            say(fmt::format("not learned: {} was never reached; allow or deny it yourself", host.text()));
        } else {
            hosts.push_back(host);
        }
    }
    return hosts;
}

void say_still_blocked(const audit::Tally& tally) {
    std::size_t named = 0;
    for (const auto& [key, entry] : tally.blocked.entries) {
        if (!key.destination || key.reason != policy::Reason::not_allowed || entry.detail.fix.empty()) continue;
        if (named++ == limits::hosts_named_on_stderr) return;
        say(printable(fmt::format("not learned: what was blocked at {}; if you want it, add {}",
                                  key.destination->text(), entry.detail.fix)));
    }
}

}  // namespace

Learning::Learning(const std::optional<std::string>& file, const WritablePlaces& places) {
    if (!file) return;
    file_ = places.workspace() / *file;
    resolved_ = places.resolve_unless_redirected(*file_);
    existed_ = std::filesystem::exists(*file_);  // /dev/stdout resolves to no path when it is a pipe
    if (existed_ && !std::filesystem::is_regular_file(resolved_))
        throw Error("--learn-into " + *file + " is not a file");
    checked(::access((existed_ ? resolved_ : resolved_.parent_path()).c_str(), W_OK),
            "cannot write " + file_->native());
    policy::with_allowed(existing_text(), *file, {});
}

void Learning::conclude(const audit::Tally& tally) const {
    const auto hosts = hosts_reached(tally);
    say_still_blocked(tally);
    if (tally.learned.unlisted > 0) say(fmt::format("only the first {} hosts were learned", limits::report_hosts));
    if (!file_) {
        say_learned(hosts);
        return;
    }
    try {
        write(policy::with_allowed(existing_text(), file_->native(), hosts));
    } catch (const Error&) {
        say_learned(hosts);
        throw;
    }
    std::string names;
    for (const auto& host : hosts) names += (names.empty() ? "" : ", ") + host.text();
    say(fmt::format("learned into {}: {}", file_->native(), hosts.empty() ? "nothing new" : names));
    if ((!existed_ || !hosts.empty()) && file_->filename() == ".postern.yaml")
        say("read it, then accept it with `postern trust`");
}

// What the command itself put at that path is not a policy to keep.
std::string Learning::existing_text() const {
    return existed_ ? read_file(resolved_, limits::policy_bytes) : "";
}

// In place, with the room taken first, so that a full disk leaves the old text whole.
void Learning::write(std::string_view text) const {
    const auto problem = "cannot write " + file_->native();
    const auto file = WritablePlaces::open_resolved(resolved_, 0666);
    const auto size = static_cast<off_t>(text.size());
    if (::fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, size) < 0 && (errno == ENOSPC || errno == EDQUOT))
        throw_errno(problem);
    write_all(file.get(), text, file_->native());
    checked(::ftruncate(file.get(), size), problem);
}

}  // namespace postern::run
