#include "proxy/exchange/repo_guard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "policy/repos/host_request.hpp"
#include "proxy/exchange/repo_lookup.hpp"
#include "proxy/masking/reply/content_codings.hpp"
#include "proxy/masking/request/exclusive.hpp"

namespace postern::proxy {
namespace {

constexpr std::size_t body_step_bytes = 64UL * 1024;

policy::Verdict unjudged(std::string why) {
    return {.reason = policy::Reason::malformed,
            .why = "this request to a code host cannot be judged: " + std::move(why)};
}

// X-HTTP-Method-Override and its like. Servers read _ as -.
bool overrides_method(std::string_view field) {
    auto name = lowered(field);
    std::ranges::replace(name, '_', '-');
    return name.ends_with("method-override") || name == "x-http-method";
}

// As much of the start of a gzip stream as `wire` holds, up to about `most` bytes. Throws Error.
std::string inflate_start(std::string_view wire, std::size_t most) {
    if (!wire.starts_with("\x1f\x8b")) throw Error("it is not the gzip that it says it is");
    const auto coding = masking::make_deflate_coding();
    std::string plain;
    std::string piece(body_step_bytes, '\0');
    while (plain.size() < most && !coding->is_complete()) {
        const auto step = coding->decode(wire, piece);
        if (step.read == 0 && step.written == 0 && (wire.empty() || !step.at_seam)) break;
        wire.remove_prefix(step.read);
        plain.append(piece, 0, step.written);
    }
    return plain;
}

}  // namespace

bool RepoGuard::applies_to(const Route& route) {
    const auto* repos = route.judged_by->repos();
    return repos && repos->find_host(route.destination);
}

RepoGuard::RepoGuard(Request request)
    : request_(std::move(request)), judged_by_(request_.route->judged_by), judge_(judged_by_->repos()) {}

Task<> RepoGuard::check() {
    const auto ticket = redeem_lfs_ticket(*judge_, request_.route->destination, *request_.head);
    refuse_other_ways_in(ticket);
    if (ticket == LfsTicket::none) co_await judge();
    if (batch_ == policy::LfsBatch::none) co_return;
    request_.head->fields.remove("Accept-Encoding");
    request_.head->fields.add("Accept-Encoding", "identity");
}

void RepoGuard::refuse_other_ways_in(LfsTicket ticket) const {
    const auto& destination = request_.route->destination;
    const auto& head = *request_.head;
    if (equals_ignoring_case(head.upgrade, "websocket")) throw refusal(unjudged("it opens a WebSocket"));
    http::RequestHead credentials;
    // A file's URL is signed by the host itself, and opens only that file.
    if (ticket == LfsTicket::none && policy::has_endpoint(*judge_->find_host(destination), destination))
        credentials.target = head.target;
    bool has_ticket_for_login = ticket == LfsTicket::for_url_and_login;
    for (const http::Field field : head.fields) {
        if (overrides_method(field.name)) throw refusal(unjudged("a header would change its method"));
        if (equals_ignoring_case(field.name, "authorization") && std::exchange(has_ticket_for_login, false)) continue;
        credentials.fields.add(field.name, field.value);
    }
    std::optional<std::string> place;
    if (judge_->checks_credentials)
        place = masking::find_foreign_credential(credentials, *request_.record->client->vault);
    if (head.fields.find("Cookie")) place = "header Cookie";
    if (!place) return;
    throw refusal({.reason = policy::Reason::foreign_credential,
                   .source = judge_->find_host(destination)->source,
                   .why = fmt::format("{} {} has a credential in its {} that postern did not give out", head.method,
                                      printable(request_.record->traffic.path.substr(0, 200)), *place),
                   .fix = "if the token is yours, give it with --secret and send its placeholder"});
}

Task<> RepoGuard::judge() {
    using Step = policy::RepoRuling::Step;
    const auto& head = *request_.head;
    policy::RepoRequest known{request_.route->destination, head.method, head.target, head.has_body};
    std::string body;
    auto ruling = judge_->judge(known);
    for (; ruling.step != Step::pass && ruling.step != Step::block; ruling = judge_->judge(known)) {
        if (ruling.step == Step::look_up) {
            auto answer =
                co_await look_up_repo(*request_.origins, request_.route, *request_.record, head, ruling.lookup);
            if (!request_.record->client) throw Error("the client has left");
            known.answers.emplace(ruling.lookup, std::move(answer));
            continue;
        }
        auto reading = ruling.step == Step::read_push ? read_more_of_push() : read_json();
        body = co_await reading;
        known.body = body;
    }
    batch_ = ruling.lfs_batch;
    if (ruling.step == Step::pass) co_return;
    if (ruling.git_report.empty()) throw refusal(std::move(ruling.verdict));
    // git reads no reply until it has sent its pack.
    while (!request_.body->received_all()) {
        request_.body->change_waiting([](std::string& read) { read.clear(); });
        co_await request_.await_body(body_step_bytes);
    }
    throw Refusal::blocked(std::move(ruling.verdict), 200).as_git_report(std::move(ruling.git_report));
}

Task<std::string> RepoGuard::read_json() {
    auto& head = *request_.head;
    if (head.fields.find("Content-Encoding")) throw refusal(unjudged("its JSON is compressed"));
    if (head.content_length.value_or(0) <= limits::judged_json_bytes) {
        co_await request_.await_body(limits::judged_json_bytes + 1);
    }
    if (!request_.body->received_all() || request_.body->waiting().size() > limits::judged_json_bytes) {
        throw refusal(unjudged(fmt::format("its body is larger than {} bytes", limits::judged_json_bytes)));
    }
    // Under another type or character set, the host could find other parameters in the same bytes.
    const bool is_lfs = head.fields.find("Content-Type").value_or("").starts_with("application/vnd.git-lfs+json");
    head.fields.remove("Content-Type");
    head.fields.remove("Content_Type");
    head.fields.add("Content-Type", is_lfs ? "application/vnd.git-lfs+json" : "application/json");
    co_return std::string(request_.body->waiting());
}

// Twice as much each time, so that reading it all again stays linear.
Task<std::string> RepoGuard::read_more_of_push() {
    if (read_all_) throw refusal(unjudged("the push ends before its list of refs does"));
    if (push_bytes_ >= limits::push_command_bytes) {
        throw refusal(unjudged(fmt::format("its list of refs is larger than {} bytes", limits::push_command_bytes)));
    }
    push_bytes_ = std::max(body_step_bytes, 2 * push_bytes_);
    co_await request_.await_body(push_bytes_);
    const auto coding = lowered(masking::joined_values(request_.head->fields, "Content-Encoding"));
    if (!coding.empty() && coding != "gzip") throw refusal(unjudged("it is compressed, and not with gzip"));
    std::string start;
    try {
        start = coding.empty() ? std::string(request_.body->waiting())
                               : inflate_start(request_.body->waiting(), push_bytes_);
    } catch (const Error& error) {
        throw refusal(unjudged(error.what()));
    }
    read_all_ = request_.body->received_all() && start.size() < push_bytes_;
    co_return start;
}

// gh, glab and git-lfs show a refusal's words only if they come as JSON.
Refusal RepoGuard::refusal(policy::Verdict verdict) const {
    const auto& fields = request_.head->fields;
    const bool wants_json = fields.find("Accept").value_or("").find("json") != std::string_view::npos;
    auto blocked = Refusal::blocked(std::move(verdict));
    return wants_json ? std::move(blocked).as_json() : blocked;
}

std::unique_ptr<http::BodyFilter> RepoGuard::filter_reply(http::ResponseHead& head) const {
    // A client that sent it back would be refused.
    head.fields.remove("Set-Cookie");
    if (batch_ == policy::LfsBatch::none || head.status != 200 || !head.has_body) return nullptr;
    head.content_length.reset();
    return issue_lfs_tickets(*judge_, batch_);
}

}  // namespace postern::proxy
