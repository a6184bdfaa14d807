#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "audit/reading/entry.hpp"
#include "base/error.hpp"

namespace postern::audit {

class NotAnAuditLog : public Error {
public:
    using Error::Error;
};

// Reads one log as it arrives, in pieces of any size, and gets past damaged lines.
class LogReader {
public:
    // `name` is what messages call the log.
    LogReader(std::string name, std::function<void(const AuditEntry&)> take);

    // Throws Error for a format newer than this release knows.
    void read(std::string_view piece);

    // What was skipped, in words. Throws NotAnAuditLog.
    std::optional<std::string> finish();

private:
    void hold(std::string_view part);
    void end_line(std::string_view last_part);
    bool take_line(std::string_view line);

    std::string name_;
    std::function<void(const AuditEntry&)> take_;
    EntryParser parser_;
    std::string unfinished_;
    std::uint64_t lines_ = 0;
    std::uint64_t skipped_ = 0;
    std::uint64_t first_skipped_ = 0;
    bool looks_like_log_ = false;
};

}  // namespace postern::audit
