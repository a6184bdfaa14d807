#include "proxy/route/refusal.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/json_writer.hpp"
#include "base/text.hpp"

namespace postern::proxy {
namespace {

constexpr std::string_view reason_mark = "X-Postern-Reason";
constexpr std::string_view why_mark = "X-Postern-Why";
constexpr std::string_view fix_mark = "X-Postern-Fix";
constexpr std::string_view foreseen_mark = "X-Postern-Foreseen";
constexpr std::string_view git_report_type = "application/x-git-receive-pack-result";

bool could_be_marked(const http::ResponseHead& head) {
    return head.status >= 400 || head.fields.find("Content-Type") == git_report_type;
}

}  // namespace

Refusal Refusal::blocked(policy::Verdict verdict, int status) {
    const std::string why = verdict.why;
    return {status, why, std::move(verdict)};
}

Refusal Refusal::blocked(policy::Reason reason, std::string why) {
    return blocked({.reason = reason, .why = std::move(why)});
}

Refusal Refusal::malformed(std::string why, int status) {
    return blocked({.reason = policy::Reason::malformed, .why = std::move(why)}, status);
}

Refusal Refusal::from(const std::exception& error) {
    const auto* refusal = dynamic_cast<const Refusal*>(&error);
    return refusal ? *refusal : failure(error.what());
}

std::optional<Refusal> Refusal::from_gateway(const http::ResponseHead& head) {
    if (!could_be_marked(head)) return std::nullopt;
    const auto why = head.fields.find(why_mark);
    if (!why) return std::nullopt;
    if (head.status == 407) {
        return blocked({.source = {policy::Source::Kind::gateway, "the gateway"},
                        .why = std::string(*why),
                        .fix = "a new grant, from postern grant"});
    }
    const auto reason = policy::parse_reason(head.fields.find(reason_mark).value_or(""));
    if (!reason) return failure(fmt::format("the gateway says: {}", *why), head.status == 504 ? 504 : 502);
    return blocked({.reason = *reason,
                    .source = {policy::Source::Kind::gateway, "the gateway"},
                    .why = std::string(*why),
                    .fix = std::string(head.fields.find(fix_mark).value_or("")),
                    .foreseen = head.fields.find(foreseen_mark).has_value()},
                   head.status);
}

void Refusal::remove_marks(http::ResponseHead& head) {
    if (!could_be_marked(head)) return;
    for (const auto mark : {reason_mark, why_mark, fix_mark, foreseen_mark}) head.fields.remove(mark);
}

Refusal Refusal::as_json() && {
    is_json_ = true;
    return std::move(*this);
}

Refusal Refusal::as_git_report(std::string report) && {
    git_report_ = std::move(report);
    return std::move(*this);
}

Refusal::Page Refusal::page(const policy::Destination* destination) const {
    const std::string why = printable(what());
    const std::string subject = destination ? destination->text() : "this request";
    Page page;
    http::Fields& fields = page.head.fields;
    if (block_) {
        fields.add(reason_mark, policy::reason_code(block_->reason));
        page.body = fmt::format("postern blocked {} ({}): {}\n", subject, policy::reason_code(block_->reason), why);
        if (!block_->fix.empty()) {
            fields.add(fix_mark, printable(block_->fix));
            page.body += fmt::format("To allow it: {}\n", printable(block_->fix));
        }
        if (block_->foreseen) fields.add(foreseen_mark, "1");
    } else if (destination) {
        page.body = fmt::format("postern allowed {}, but it failed: {}\n", subject, why);
    } else {
        page.body = fmt::format("postern refused this request: {}\n", why);
    }
    fields.add(why_mark, why);
    if (status_ == 407) fields.add("Proxy-Authenticate", "Basic realm=\"postern\"");
    if (is_json_) {
        const std::string message(trimmed(std::exchange(page.body, {})));
        JsonObject(page.body).text("message", message).close();
        fields.add("Content-Type", "application/json");
    } else if (!git_report_.empty()) {
        page.body = git_report_;
        fields.add("Content-Type", git_report_type);
    } else {
        fields.add("Content-Type", "text/plain; charset=utf-8");
    }
    fields.add("X-Content-Type-Options", "nosniff");
    fields.add("Cache-Control", "no-store");
    page.head.status = status_;
    page.head.content_length = page.body.size();
    page.head.has_body = true;
    return page;
}

}  // namespace postern::proxy
