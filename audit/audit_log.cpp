#include "audit/audit_log.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace postern::audit {

AuditLog::AuditLog(std::shared_ptr<AuditFile> file) : file_(std::move(file)) {}

AuditLog::~AuditLog() {
    on_failure = nullptr;
    on_waiting = nullptr;
    add_counts();
    write_batch();
}

Repeats::Count* AuditLog::count_for(const Repeats::Key& key) {
    const auto written = file_->is_large() ? 0 : limits::audit_repeats_written;
    auto* count = repeats_.count_for(key, written, Repeats::Clock::now());
    if (count && !std::exchange(counts_wait_, true) && batch_.empty() && on_waiting) on_waiting();
    return count;
}

bool AuditLog::flush() {
    counts_wait_ = repeats_.write_due(Repeats::Clock::now());
    if (counts_wait_ && on_waiting) on_waiting();
    return write_batch();
}

void AuditLog::add_count(std::string_view event, const Repeats::Count& count) {
    add(event, [&](JsonObject& line) {
        count.describe(line);
        if (!count.secrets.empty()) line.texts("secrets", count.secrets);
        if (count.bytes_up > 0 || count.bytes_down > 0)
            line.number("bytes_up", count.bytes_up).number("bytes_down", count.bytes_down);
        line.number("count", count.count);
    });
}

bool AuditLog::write_batch() {
    if (batch_.empty()) return file_->sound();
    if (redact) batch_ = redact(batch_);
    const bool written = file_->append(batch_);
    batch_.clear();
    if (!written && on_failure) on_failure();
    return written;
}

void AuditLog::insist() {
    if (!flush()) throw Error(file_->failure());
}

void AuditLog::insist_on_heading() {
    const auto lines = redact ? redact(batch_) : batch_;
    insist();
    file_->keep_as_heading(lines);
}

JsonObject AuditLog::begin_line(std::string_view event) {
    JsonObject line(batch_);
    line.text("time", timestamp_.now()).text("run", file_->run_id()).text("event", event);
    return line;
}

void AuditLog::end_line(JsonObject& line, bool first_of_batch) {
    line.close();
    batch_ += '\n';
    if (batch_.size() >= limits::audit_batch_bytes) {
        write_batch();
    } else if (first_of_batch && on_waiting) {
        on_waiting();
    }
}

}  // namespace postern::audit
