#include "audit/audit_log.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"

namespace postern::audit {

AuditLog::AuditLog(std::shared_ptr<AuditFile> file) : file_(std::move(file)) {}

AuditLog::~AuditLog() {
    on_failure = nullptr;
    flush();
}

bool AuditLog::flush() {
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

JsonObject AuditLog::begin_line(std::string_view event) {
    JsonObject line(batch_);
    line.text("time", timestamp_.now()).text("run", file_->run_id()).text("event", event);
    return line;
}

void AuditLog::end_line(JsonObject& line, bool first_of_batch) {
    line.close();
    batch_ += '\n';
    if (batch_.size() >= limits::audit_batch_bytes) {
        flush();
    } else if (first_of_batch && on_waiting) {
        on_waiting();
    }
}

}  // namespace postern::audit
