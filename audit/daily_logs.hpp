#pragma once

#include <filesystem>
#include <memory>

#include "audit/audit_file.hpp"
#include "base/paths/user_folders.hpp"

namespace postern::audit {

// Holds one log for each day (UTC) on which a run started, named like 2027-01-02.jsonl.
std::filesystem::path audit_folder(const UserFolders& folders);

// The day's first run also deletes the logs last written more than `keep_days` ago. 0 keeps them all. Throws Error.
std::shared_ptr<AuditFile> open_daily_log(const std::filesystem::path& folder, unsigned keep_days);

}  // namespace postern::audit
