#include "audit/log_recorder.hpp"

#include <algorithm>

#include "audit/format.hpp"
#include "base/limits.hpp"

namespace postern::audit {
namespace {

std::string_view cut_short(std::string_view text) {
    return text.substr(0, limits::audit_text_bytes);
}

void write_decision(JsonObject& line, std::string_view subject, const policy::Destination* destination,
                    const policy::Verdict& verdict, bool is_block) {
    line.text_if_any("subject", subject).text("decision", is_block ? "block" : "allow");
    if (destination) line.text("host", destination->host.text()).number("port", destination->port);
    line.text_if_any("rule", verdict.rule).text_if_any("source", verdict.source.text);
}

void write_exchange(JsonObject& line, const Traffic& traffic, const policy::Verdict& verdict, bool with_path) {
    if (with_path) {
        const auto path = traffic.path.substr(0, traffic.path.find('?'));
        line.text_if_any("method", cut_short(traffic.method)).text_if_any("path", cut_short(path));
    }
    if (traffic.status > 0) line.number("status", traffic.status);
    if (!traffic.secrets.empty()) line.texts("secrets", traffic.secrets);
    if (traffic.bytes_up > 0 || traffic.bytes_down > 0 || (verdict.allowed && traffic.status > 0)) {
        line.number("bytes_up", traffic.bytes_up).number("bytes_down", traffic.bytes_down);
    }
}

void write_ending(JsonObject& line, std::string_view event, const policy::Verdict& verdict, std::string_view cause) {
    if (event == audit_event::failure) line.text("cause", cut_short(cause));
    if (event != audit_event::block) return;
    line.text("reason", policy::reason_code(verdict.reason)).text_if_any("fix", cut_short(verdict.fix));
    if (verdict.foreseen) line.boolean("foreseen", true);
}

void add_to_count(Repeats::Count& count, const Traffic& traffic) {
    count.bytes_up += traffic.bytes_up;
    count.bytes_down += traffic.bytes_down;
    for (const auto& name : traffic.secrets)
        if (std::ranges::find(count.secrets, name) == count.secrets.end()) count.secrets.push_back(name);
}

}  // namespace

LogRecorder::LogRecorder(AuditLog& log, std::string subject) : log_(&log), subject_(std::move(subject)) {}

bool LogRecorder::contacting(const Traffic& traffic, const policy::Verdict& verdict) {
    if (on_record_.contains(*traffic.destination)) return log_->file().sound();
    log_->add(audit_event::contact, [&](JsonObject& line) {
        write_decision(line, subject_, traffic.destination, verdict, false);
        if (has_room_for_detail()) write_process(line, traffic.process());
    });
    if (!log_->flush()) return false;
    if (on_record_.size() >= limits::audit_remembered_hosts) on_record_.clear();
    on_record_.insert(*traffic.destination);
    return true;
}

void LogRecorder::completed(const Traffic& traffic, const policy::Verdict& verdict) {
    record(traffic.method.empty() ? audit_event::tunnel : audit_event::request, traffic, verdict, {});
}

void LogRecorder::failed(const Traffic& traffic, const policy::Verdict& verdict, std::string_view cause) {
    record(audit_event::failure, traffic, verdict, cause);
}

void LogRecorder::blocked(const Traffic& traffic, const policy::Verdict& verdict) {
    record(audit_event::block, traffic, verdict, {});
}

// Advice is for whoever watches the run. The traffic that led to it has its own line.
void LogRecorder::advise(const policy::Destination& /*destination*/, std::string_view /*advice*/) {}

void LogRecorder::record(std::string_view event, const Traffic& traffic, const policy::Verdict& verdict,
                         std::string_view cause) {
    const bool is_block = event == audit_event::block;
    const bool went_well = !is_block && event != audit_event::failure;
    Repeats::Count* count = nullptr;
    if (!went_well || log_->file().is_large()) {
        count = log_->count_for({event, subject_, traffic.destination ? traffic.destination->text() : "",
                                 is_block ? policy::reason_code(verdict.reason) : ""});
    }
    if (count) add_to_count(*count, traffic);
    if (count && count->describe) return;

    const bool detailed = went_well || has_room_for_detail();
    auto process = is_block && detailed ? traffic.process() : std::nullopt;
    if (count) {
        count->describe = [event, is_block, verdict, subject = subject_, cause = std::string(cause),
                           destination = traffic.destination ? std::optional(*traffic.destination) : std::nullopt,
                           process = std::move(process)](JsonObject& line) {
            write_decision(line, subject, destination ? &*destination : nullptr, verdict, is_block);
            write_ending(line, event, verdict, cause);
            write_process(line, process);
        };
        return;
    }
    log_->add(event, [&](JsonObject& line) {
        write_decision(line, subject_, traffic.destination, verdict, is_block);
        write_exchange(line, traffic, verdict, detailed);
        write_ending(line, event, verdict, cause);
        write_process(line, process);
    });
}

// This bounds the search for processes too.
bool LogRecorder::has_room_for_detail() {
    const auto now = std::chrono::steady_clock::now();
    if (now - detailed_since_ >= std::chrono::hours(1) || detailed_lines_ == 0) {
        detailed_since_ = now;
        detailed_lines_ = 0;
    }
    return detailed_lines_++ < limits::audit_detailed_lines;
}

}  // namespace postern::audit
