#include "audit/report.hpp"

#include "base/json_writer.hpp"

namespace postern::audit {
namespace {

constexpr int report_format_version = 1;

JsonObject& name_host(JsonObject& object, const policy::Destination& destination) {
    return object.text("host", destination.host.text()).number("port", destination.port);
}

void list_blocks(JsonObject& report, const Tally& tally) {
    std::vector<const decltype(BlockCounts::entries)::value_type*> blocks;
    for (const auto* counts : {&tally.blocked, &tally.foreseen}) {
        for (const auto& block : counts->entries) blocks.push_back(&block);
    }
    report.objects("blocked", blocks, [](JsonObject& object, const auto* block) {
        const auto& [key, entry] = *block;
        if (key.destination) {
            name_host(object, *key.destination);
        } else {
            object.text("host", "").number("port", 0);
        }
        object.text("reason", policy::reason_code(key.reason))
            .number("count", entry.count)
            .text("fix", entry.detail.fix);
        object.text("why", entry.detail.why).boolean("foreseen", entry.detail.foreseen);
    });
}

void list_refused_files(JsonObject& report, const Tally& tally) {
    std::vector<const FileCounts::Entry*> files;
    for (const auto* counts : {&tally.credentials, &tally.files}) {
        for (const auto& [key, entry] : counts->entries) files.push_back(&entry);
    }
    report.objects("refused_files", files, [](JsonObject& object, const FileCounts::Entry* entry) {
        const auto& file = entry->detail;
        object.text("path", file.path).text("access", access_name(file.access)).number("count", entry->count);
        object.text("fix", file.fix).text("why", file.why).boolean("credential", file.credential);
        write_process(object.text_if_any("setting", file.setting), file.process);
    });
    report.number("unlisted_files", tally.credentials.unlisted + tally.files.unlisted);
}

void list_traffic(JsonObject& report, const Tally& tally) {
    list_blocks(report, tally);
    report.objects("allowed", tally.allowed.entries, [](JsonObject& object, const auto& host) {
        name_host(object, host.first).number("count", host.second.count);
    });
    report.objects("failed", tally.failed.entries, [](JsonObject& object, const auto& host) {
        name_host(object, host.first).number("count", host.second.count).text("cause", host.second.detail);
    });
    report.objects("advice", tally.advice.entries, [](JsonObject& object, const auto& advice) {
        name_host(object, advice.first.first).text("text", advice.first.second);
    });
    report.number("unlisted",
                  tally.allowed.unlisted + tally.failed.unlisted + tally.blocked.unlisted + tally.foreseen.unlisted);
}

}  // namespace

std::string report_json(const Outcome& outcome) {
    std::string text;
    JsonObject report(text);
    report.number("version", report_format_version).number("exit_code", outcome.exit_code);
    if (outcome.command_exit_code) {
        report.number("command_exit_code", *outcome.command_exit_code);
    } else {
        report.null("command_exit_code");
    }
    if (outcome.signal != 0) report.number("signal", outcome.signal);
    report.text_if_any("error", outcome.error).text("fence", outcome.fence);
    report.text_if_any("run", outcome.run_id).text_if_any("audit_log", outcome.audit_log);
    list_traffic(report, outcome.traffic);
    list_refused_files(report, outcome.traffic);
    report.texts("held", outcome.held).close();
    return text + '\n';
}

}  // namespace postern::audit
