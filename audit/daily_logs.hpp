#pragma once

#include <filesystem>
#include <memory>

#include "audit/audit_file.hpp"
#include "base/paths/user_folders.hpp"
#include "base/paths/writable_places.hpp"

namespace postern::audit {

// Holds one log for each day (UTC) on which a run started, named like 2027-01-02.jsonl.
std::filesystem::path audit_folder(const UserFolders& folders);

// The day's first run also deletes the logs last written more than `keep_days` ago, and condenses the oldest while
// the folder is too large. 0 keeps them all as they are. Throws Error.
std::shared_ptr<AuditFile> open_daily_log(const std::filesystem::path& folder, unsigned keep_days,
                                          const WritablePlaces& places);

// Turns DATE.jsonl into DATE.counted.jsonl, oldest first, until the folder's logs fit. See condense_log().
void condense_oldest_logs(const std::filesystem::path& folder, std::uintmax_t most_bytes);

}  // namespace postern::audit
