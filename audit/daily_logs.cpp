#include "audit/daily_logs.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>

#include <chrono>

#include "audit/timestamp.hpp"
#include "base/error.hpp"
#include "base/paths/private_folder.hpp"

namespace postern::audit {
namespace {

namespace fs = std::filesystem;

bool log_in_use(const fs::path& path) {
    const Fd log(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    return ::flock(log.get(), LOCK_EX | LOCK_NB) < 0;
}

// A log that cannot be deleted is no reason to refuse a run.
void delete_old_logs(const fs::path& folder, unsigned keep_days) {
    std::error_code ignored;
    const auto now = fs::file_time_type::clock::now();
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
        if (::fnmatch("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].jsonl", entry.path().filename().c_str(), 0) != 0)
            continue;
        if (!entry.is_regular_file(ignored)) continue;
        const auto age = std::chrono::floor<std::chrono::days>(now - entry.last_write_time(ignored));
        if (!ignored && age.count() >= keep_days && !log_in_use(entry.path())) fs::remove(entry.path(), ignored);
    }
}

}  // namespace

fs::path audit_folder(const UserFolders& folders) {
    return folders.state / "audit";
}

std::shared_ptr<AuditFile> open_daily_log(const fs::path& folder, unsigned keep_days) {
    const auto path = folder / (std::string(Timestamp().now().substr(0, 10)) + ".jsonl");
    if (::access(path.c_str(), F_OK) < 0) {
        make_private_folder(folder);
        if (keep_days > 0) delete_old_logs(folder, keep_days);
    }
    Fd log(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (!log) throw_errno("cannot write the audit log " + path.native());
    ::flock(log.get(), LOCK_SH | LOCK_NB);  // keeps a long, quiet run's log from being deleted
    return std::make_shared<AuditFile>(std::move(log), path.native());
}

}  // namespace postern::audit
