#include "policy/import/request_rules.hpp"

#include <fmt/core.h>

#include "policy/pasted_url.hpp"

namespace postern::policy {
namespace {

void import_request_rule(const JsonSetting& entry, const std::string& target, RequestList kind, ImportDraft& draft) {
    const auto setting = fmt::format("{} '{}'", entry.name, shown_without_login(target));
    const bool denies = kind >= RequestList::deny_writes;
    const bool has_condition = !entry.member("when").value.is_null() || !entry.member("unless").value.is_null();
    if (has_condition && !denies) {
        draft.skip(setting, "postern has no conditions");
        return;
    }
    if (has_condition || entry.name.find(".ask") != std::string::npos) {
        draft.remark(setting, "it is denied, with no question or exception");
    }
    // There, an entry covers what is under it, unless it allows by a glob.
    const auto path = target.substr(std::min(target.find('/'), target.size()));
    const bool is_glob = path.find('*') != std::string::npos;
    if (denies && is_glob) draft.skip_restriction(setting, "in part: here a lone * stays within one segment");
    const bool covers_below = !target.ends_with('/') && (denies || !is_glob);
    std::string methods;
    if (kind == RequestList::allow_reads) methods = "GET,HEAD ";
    if (kind == RequestList::deny_writes) {
        methods = "POST,PUT,PATCH,DELETE ";
        draft.skip_restriction(setting, "in part: only POST, PUT, PATCH and DELETE are denied");
    }
    draft.add_rule(denies ? Purpose::deny : Purpose::allow, entry.name, methods + target + (covers_below ? "/" : ""));
}

}  // namespace

void import_request_rules(const JsonSetting& list, RequestList kind, ImportDraft& draft) {
    for (const auto& entry : list.items()) {
        const auto targets = entry.value.is_object() ? entry.member("path") : entry;
        for (const auto& target : targets.value.is_array() ? targets.texts() : std::vector{targets.text()}) {
            import_request_rule(entry, target, kind, draft);
        }
    }
}

}  // namespace postern::policy
