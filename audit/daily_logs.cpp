#include "audit/daily_logs.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "audit/condense.hpp"
#include "audit/timestamp.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/paths/private_folder.hpp"
#include "base/say.hpp"

namespace postern::audit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view condensed_ending = ".counted.jsonl";

// Oldest first.
std::vector<fs::path> daily_logs_in(const fs::path& folder) {
    std::vector<fs::path> logs;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
        const auto name = entry.path().filename();
        if (::fnmatch("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]?(.counted).jsonl", name.c_str(), FNM_EXTMATCH) == 0 &&
            entry.is_regular_file(ignored))
            logs.push_back(entry.path());
    }
    std::ranges::sort(logs);
    return logs;
}

// Empty if a run is using the log.
Fd lock_idle_log(const fs::path& path) {
    Fd log(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    return ::flock(log.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(log) : Fd();
}

// A log that cannot be deleted is no reason to refuse a run.
void delete_old_logs(const fs::path& folder, unsigned keep_days) {
    std::error_code ignored;
    const auto now = fs::file_time_type::clock::now();
    for (const auto& log : daily_logs_in(folder)) {
        const auto age = std::chrono::floor<std::chrono::days>(now - fs::last_write_time(log, ignored));
        if (!ignored && age.count() >= keep_days && lock_idle_log(log)) fs::remove(log, ignored);
    }
}

std::uintmax_t size_of_log(const fs::path& log) {
    std::error_code error;
    const auto size = fs::file_size(log, error);
    return error ? 0 : size;
}

// Renamed twice, so that whenever this is cut short, the folder has each line once. Gives the new size.
std::uintmax_t condense_in_place(const fs::path& log) {
    const auto draft = fs::path(log).replace_extension(".draft");
    const auto condensed = fs::path(log).replace_extension(condensed_ending);
    try {
        condense_log(log, draft);
        checked(::rename(draft.c_str(), log.c_str()), "cannot replace " + log.native());
        checked(::rename(log.c_str(), condensed.c_str()), "cannot rename " + log.native());
        return size_of_log(condensed);
    } catch (const Error& error) {
        ::unlink(draft.c_str());
        say(std::string("the folder of audit logs stays large: ") + error.what());
        return size_of_log(log);
    }
}

Fd open_in_folder(const fs::path& path) {
    Fd log(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (!log) throw_errno("cannot write the audit log " + path.native());
    ::flock(log.get(), LOCK_SH | LOCK_NB);  // keeps a long, quiet run's log from being deleted
    return log;
}

}  // namespace

fs::path audit_folder(const UserFolders& folders) {
    return folders.state / "audit";
}

void condense_oldest_logs(const fs::path& folder, std::uintmax_t most_bytes) {
    const auto logs = daily_logs_in(folder);
    std::uintmax_t total = 0;
    for (const auto& log : logs) total += size_of_log(log);
    for (const auto& log : logs) {
        if (total <= most_bytes) return;
        if (log.native().ends_with(condensed_ending)) continue;
        const Fd lock = lock_idle_log(log);
        if (!lock) continue;
        total -= std::min(total, size_of_log(log));
        total += condense_in_place(log);
    }
}

std::shared_ptr<AuditFile> open_daily_log(const fs::path& folder, unsigned keep_days, const WritablePlaces& places) {
    const auto path = folder / (std::string(Timestamp().now().substr(0, 10)) + ".jsonl");
    struct stat status{};
    if (::stat(path.c_str(), &status) < 0) {
        make_private_folder(folder);
        if (keep_days > 0) {
            delete_old_logs(folder, keep_days);
            condense_oldest_logs(folder, limits::audit_folder_bytes);
        }
    }
    auto log = std::make_shared<AuditFile>(open_in_folder(path), path.native(), [path, places] {
        make_private_folder(places.resolve_unless_redirected(path.parent_path()));
        return open_in_folder(path);
    });
    const bool is_large = std::cmp_greater(status.st_size, limits::audit_large_day_bytes);
    log->limit_size(is_large ? limits::audit_late_run_detail_bytes : limits::audit_run_detail_bytes,
                    limits::audit_run_bytes);
    return log;
}

}  // namespace postern::audit
