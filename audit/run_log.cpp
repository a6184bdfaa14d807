#include "audit/run_log.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "audit/daily_logs.hpp"
#include "audit/format.hpp"
#include "base/error.hpp"
#include "policy/describe.hpp"

namespace postern::audit {
namespace {

std::vector<std::string> policy_lines(const policy::Policy& policy) {
    std::vector<std::string> lines;
    for (const auto& setting : policy::describe(policy, limits::audit_policy_values)) {
        for (const auto& [value, source] : setting.values) {
            lines.push_back(fmt::format("{}: {}", setting.key, value) + (source ? " (" + source.text + ")" : ""));
        }
    }
    return lines;
}

}  // namespace

std::shared_ptr<AuditFile> open_run_log(const policy::AuditPolicy& audit, const policy::Site& site,
                                        const WritablePlaces& places) {
    try {
        if (!audit.file.value) {
            const auto folder = places.resolve_unless_redirected(audit_folder(site.folders));
            return open_daily_log(folder, static_cast<unsigned>(audit.keep.value.count()), places);
        }
        const auto& path = *audit.file.value;
        if (path == "-") throw Error("--audit takes a file: for stdout, which the command shares, name /dev/stdout");
        const auto open = [places, path] { return places.open_for_writing(path, O_APPEND); };
        auto log = std::make_shared<AuditFile>(open(), path.native(), open);
        log->limit_size(limits::audit_run_detail_bytes, limits::audit_run_bytes);
        return log;
    } catch (const Error& error) {
        throw Error(
            fmt::format("{}\nnothing runs without an audit log: name a file that can be written with --audit "
                        "FILE{}",
                        error.what(), audit.file.value ? "" : ", or set XDG_STATE_HOME"));
    }
}

void log_start(AuditLog& log, std::span<const std::string> command, const policy::Site& site,
               const policy::Policy& policy, std::string_view parent) {
    log.add(audit_event::start, [&](JsonObject& line) {
        line.number("version", audit_format_version).texts("command", command).text("cwd", site.workspace.native());
        line.texts("policy", policy_lines(policy)).text_if_any("parent", parent);
    });
    log.insist_on_heading();
}

void log_reload(AuditLog& log, const policy::Policy& policy) {
    log.add(audit_event::reload, [&](JsonObject& line) {
        line.number("version", audit_format_version).texts("policy", policy_lines(policy));
    });
    log.insist();
}

void log_fence(AuditLog& log, std::string_view fence) {
    log.add(audit_event::fence, [&](JsonObject& line) { line.text("fence", fence); });
    log.insist_on_heading();
}

void log_refused_file(AuditLog& log, const RefusedFile& file, bool routine) {
    log.add(audit_event::file, [&](JsonObject& line) {
        line.text("path", file.path).text("access", access_name(file.access));
        line.text_if_any("setting", file.setting).text_if_any("fix", file.fix);
        if (file.credential) line.boolean("credential", true);
        if (routine) line.boolean("routine", true);
        write_process(line, file.process);
    });
}

void log_end(AuditLog& log, const Outcome& outcome) {
    log.add_counts();
    for (const auto& file : outcome.held)
        log.add(audit_event::held, [&](JsonObject& line) { line.text("file", file); });
    log.add(audit_event::end, [&](JsonObject& line) {
        line.number("exit_code", outcome.exit_code);
        if (outcome.command_exit_code) line.number("command_exit_code", *outcome.command_exit_code);
        line.text_if_any("error", outcome.error);
    });
    log.insist();
}

}  // namespace postern::audit
