#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "audit/audit_file.hpp"
#include "audit/repeats.hpp"
#include "audit/timestamp.hpp"
#include "base/json_writer.hpp"

namespace postern::audit {

// Gathers one thread's lines into batches. Threads share the AuditFile and have one of these each.
class AuditLog {
public:
    explicit AuditLog(std::shared_ptr<AuditFile> file);
    AuditLog(const AuditLog&) = delete;
    AuditLog& operator=(const AuditLog&) = delete;
    ~AuditLog();  // flushes, without calling on_failure

    // Adds a line, whose own members `fill(JsonObject&)` writes.
    template <typename Fill>
    void add(std::string_view event, Fill fill) {
        const bool first_of_batch = batch_.empty();
        auto line = begin_line(event);
        fill(line);
        end_line(line, first_of_batch);
    }

    // Where to count one more of `key`, or null if it may have a line of its own. See Repeats.
    Repeats::Count* count_for(const Repeats::Key& key);
    void add_counts() { repeats_.write_all(); }  // without waiting until they are due

    // Whether every line so far is in the file.
    bool flush();
    void insist();  // the same, but throws Error if not

    // insist(), for lines that must be written again if the file is deleted.
    void insist_on_heading();

    const AuditFile& file() const { return *file_; }

    // If set, takes the real values of secrets out of each batch.
    std::function<std::string(std::string_view)> redact;
    // A line or a count is waiting: call flush() within limits::audit_batch_delay.
    std::function<void()> on_waiting;
    // A flush has failed. file().failure() says why.
    std::function<void()> on_failure;

private:
    void add_count(std::string_view event, const Repeats::Count& count);
    bool write_batch();
    JsonObject begin_line(std::string_view event);
    void end_line(JsonObject& line, bool first_of_batch);

    std::shared_ptr<AuditFile> file_;
    Timestamp timestamp_;
    std::string batch_;
    bool counts_wait_ = false;
    Repeats repeats_{[this](std::string_view event, const Repeats::Count& count) { add_count(event, count); }};
};

}  // namespace postern::audit
