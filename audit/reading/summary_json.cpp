#include "audit/reading/summary_json.hpp"

#include "base/json_writer.hpp"
#include "base/utc_time.hpp"

namespace postern::audit {
namespace {

constexpr int summary_format_version = 1;

void write_names(JsonObject& object, std::string_view key, const NameList& list) {
    object.texts(key, list.names);
    if (list.more) object.boolean(std::string(key) + "_incomplete", true);
}

void write_activity(JsonObject& object, const Activity& activity) {
    if (activity.first_seen <= activity.last_seen) {
        object.text("first_seen", time_text(activity.first_seen)).text("last_seen", time_text(activity.last_seen));
    }
    object.number("allowed", activity.outcomes.allowed).number("blocked", activity.outcomes.blocked);
    object.number("failed", activity.outcomes.failed);
    object.number("bytes_up", activity.bytes_up).number("bytes_down", activity.bytes_down);
    write_names(object, "secrets", activity.secrets);
}

void write_host(JsonObject& object, const HostRow* row) {
    write_activity(object.text("host", row->host).number("port", row->port), *row);
    write_names(object, "reasons", row->reasons);
    write_names(object.text_if_any("fix", row->fix).text_if_any("cause", row->cause), "asked_by", row->askers);
}

void write_refused_file(JsonObject& object, const FileRow* row) {
    object.text("path", row->path).text("access", row->access).text_if_any("setting", row->setting);
    object.boolean("credential", row->credential).boolean("routine", row->routine).number("runs", row->runs);
    object.text("first_seen", time_text(row->first_seen)).text("last_seen", time_text(row->last_seen));
    write_names(object.text_if_any("fix", row->fix), "asked_by", row->askers);
}

void write_actor(JsonObject& object, std::string_view kind, const ActorRow& row) {
    write_activity(object.text(kind, row.name), row);
    write_names(object, "contacted_hosts", row.contacted);
    write_names(object, "blocked_hosts", row.blocked);
}

void write_run(JsonObject& object, const ActorRow* row) {
    write_actor(object, "run", *row);
    write_names(object, "held_files", row->held);
    write_names(object, "credentials_tried", row->credentials);
    write_names(object.text_if_any("parent", row->parent), "refused_files", row->refused_files);
    write_names(object, "approved", row->approved);
    object.boolean("unconfined", row->unconfined).text_if_any("command", row->command).text_if_any("error", row->error);
    if (row->exit_code) object.number("exit_code", *row->exit_code);
}

void write_subject(JsonObject& object, const ActorRow* row) {
    write_actor(object, "subject", *row);
}

}  // namespace

std::string summary_json(const Summary& summary) {
    std::string json;
    JsonObject object(json);
    write_activity(object.number("version", summary_format_version), summary.total());
    object.objects("hosts", summary.hosts(), write_host).objects("runs", summary.runs(), write_run);
    object.objects("files", summary.files(), write_refused_file);
    object.objects("subjects", summary.subjects(), write_subject).texts("notes", summary.notes()).close();
    return json + '\n';
}

}  // namespace postern::audit
