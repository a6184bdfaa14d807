#include "audit/log_recorder.hpp"

#include "audit/format.hpp"
#include "base/limits.hpp"

namespace postern::audit {
namespace {

std::string_view cut_short(std::string_view text) {
    return text.substr(0, limits::audit_text_bytes);
}

}  // namespace

LogRecorder::LogRecorder(AuditLog& log, std::string subject) : log_(&log), subject_(std::move(subject)) {}

bool LogRecorder::contacting(const policy::Destination& destination, const policy::Verdict& verdict) {
    if (on_record_.contains(destination)) return log_->file().sound();
    log_->add(audit_event::contact, [&](JsonObject& line) { describe(line, "allow", {&destination}, verdict); });
    if (!log_->flush()) return false;
    if (on_record_.size() >= limits::audit_remembered_hosts) on_record_.clear();
    on_record_.insert(destination);
    return true;
}

void LogRecorder::completed(const Traffic& traffic, const policy::Verdict& verdict) {
    log_->add(traffic.method.empty() ? audit_event::tunnel : audit_event::request,
              [&](JsonObject& line) { describe(line, "allow", traffic, verdict); });
}

void LogRecorder::failed(const Traffic& traffic, const policy::Verdict& verdict, std::string_view cause) {
    log_->add(audit_event::failure, [&](JsonObject& line) {
        describe(line, "allow", traffic, verdict);
        line.text("cause", cut_short(cause));
    });
}

void LogRecorder::blocked(const Traffic& traffic, const policy::Verdict& verdict) {
    log_->add(audit_event::block, [&](JsonObject& line) {
        describe(line, "block", traffic, verdict);
        line.text("reason", policy::reason_code(verdict.reason)).text_if_any("fix", cut_short(verdict.fix));
        if (verdict.foreseen) line.boolean("foreseen", true);
    });
}

// Advice is for whoever watches the run. The traffic that led to it has its own line.
void LogRecorder::advise(const policy::Destination& /*destination*/, std::string_view /*advice*/) {}

void LogRecorder::describe(JsonObject& line, std::string_view decision, const Traffic& traffic,
                           const policy::Verdict& verdict) const {
    line.text_if_any("subject", subject_).text("decision", decision);
    if (traffic.destination) {
        line.text("host", traffic.destination->host.text()).number("port", traffic.destination->port);
    }
    line.text_if_any("rule", verdict.rule).text_if_any("source", verdict.source.text);
    const auto path = traffic.path.substr(0, traffic.path.find('?'));
    line.text_if_any("method", cut_short(traffic.method)).text_if_any("path", cut_short(path));
    if (traffic.status > 0) line.number("status", traffic.status);
    if (!traffic.secrets.empty()) line.texts("secrets", traffic.secrets);
    if (traffic.bytes_up > 0 || traffic.bytes_down > 0 || (verdict.allowed && traffic.status > 0)) {
        line.number("bytes_up", traffic.bytes_up).number("bytes_down", traffic.bytes_down);
    }
}

}  // namespace postern::audit
