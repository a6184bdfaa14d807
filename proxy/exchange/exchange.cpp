#include "proxy/exchange/exchange.hpp"

#include <fmt/core.h>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "proxy/exchange/memory_wait.hpp"
#include "proxy/http/body_filter.hpp"

namespace postern::proxy {
namespace {

constexpr int most_own_connections = 3;
constexpr std::size_t copies_of_a_head = 3;  // its own, the mask's and the codec's

// RFC 9110, 9.2.2.
bool is_idempotent(std::string_view method) {
    return method == "GET" || method == "HEAD" || method == "OPTIONS" || method == "PUT" || method == "DELETE" ||
           method == "TRACE";
}

// After an upgrade no request can be judged, so only WebSocket, which carries none, passes where rules apply. Clients
// offer h2c and TLS in case the origin has them, and do without.
bool may_upgrade(const http::RequestHead& head, const Route& route) {
    if (head.has_body) return false;
    if (equals_ignoring_case(head.upgrade, "websocket")) return true;
    const std::string protocol = lowered(head.upgrade);
    return !route.verdict.per_request && protocol.find("h2") == std::string::npos &&
           protocol.find("tls") == std::string::npos && protocol.find("http") == std::string::npos;
}

}  // namespace

Exchange::Exchange(OriginPool& origins, Reception& reception, ClientStream& client)
    : origins_(origins),
      reception_(reception),
      client_(&client),
      charge_(client.account()),
      request_body_(client.account(), [this] { origin_side_.on_drained(); }),
      reply_body_(client.account(), [this] { on_drained(); }) {}

template <typename Step>
void Exchange::advance(Step step) {
    if (!client_) return;
    try {
        step();
    } catch (const std::exception& error) {
        refuse(Refusal::from(error));
    }
    // An origin that has said yes may still be reading the upload.
    const bool upload_matters = origin_ && record_.traffic.status < 300;
    if (replying_ && reply_body_.done() && (request_body_.done() || !upload_matters)) finish();
}

void Exchange::start(http::RequestHead head) {
    head_ = std::move(head);
    charge_.set(sizeof *this + (copies_of_a_head * (head_.fields.text().size() + head_.target.size())));
    request_body_.expect_body(head_.has_body);
    request_body_.read_from(client_);
    forwarding_ = forward();
    forwarding_.start();
}

// The client may hang up during any wait, so each is followed by a look at client_.
Task<> Exchange::forward() {
    try {
        if (!retrying_) {
            find_route();
            const auto client = record_.client;
            if (!route_->is_authorized_for(*client))
                co_await authorize(origins_.reactor(), *client, *route_, record_.traffic.caller);
            if (client_ && !passes_request_rules()) {
                co_await seek_approval(origins_.reactor(), *client, record_.traffic, *request_verdict_);
            }
            if (client_ && !charge_.account().allows(Allowance::new_requests)) {
                record_.unfinished = TrafficRecord::never_connected;
                co_await await_memory_for_request(charge_.account());
            }
            if (client_ && RepoGuard::applies_to(*route_)) co_await guard_repositories();
            if (client_) swap_secrets();
            if (client_ && gather_up_to_ > 0) co_await gather_body();
        }
        if (!client_) co_return;
        if (const auto* call = mask_->token_call()) {
            co_await call_for_tokens(*call);
            co_return;
        }
        put_on_record(*record_.client, record_.traffic, *record_.verdict);
        const Wanted wanted{.http1_only = needs_http1_ || !head_.upgrade.empty(),
                            .checked = !is_idempotent(head_.method)};
        // Where one idle connection had been closed, the others probably have been too.
        const bool may_reuse = !retrying_ || needs_http1_;
        OriginPool::Lease lease{may_reuse ? origins_.find(record_.client, *route_, wanted) : nullptr, true};
        record_.unfinished = TrafficRecord::never_connected;
        if (!lease.connection) lease = co_await origins_.dial(record_.client, route_, wanted);
        if (client_) send_on(*lease.connection, lease.reused);
    } catch (const std::exception& error) {
        refuse(Refusal::from(error));
    }
}

void Exchange::find_route() {
    route_ = reception_.route(head_);
    head_.fields.remove("Proxy-Authorization");
    path_.assign(head_.target, 0, head_.target.find('?'));
    record_.client = reception_.client();
    request_body_.work_within(record_.client->work);
    reply_body_.work_within(record_.client->work);
    // Requests in flight keep the verdict that they were sent under.
    if (route_->judged_by && !route_->is_authorized_for(*record_.client)) route_ = std::make_shared<Route>(*route_);
    record_.verdict = &route_->verdict;
    record_.traffic = {
        .destination = &route_->destination, .method = head_.method, .path = path_, .caller = reception_.caller()};
}

bool Exchange::passes_request_rules() {
    if (!route_->verdict.per_request) return true;
    policy::Verdict verdict = route_->judged_by->judge_request(route_->destination, head_.method, head_.target);
    if (!verdict.allowed && verdict.approvable && route_->approved) return true;
    record_.verdict = &request_verdict_.emplace(std::move(verdict));
    return request_verdict_->allowed;
}

Task<> Exchange::guard_repositories() {
    guard_ = std::make_unique<RepoGuard>(RepoGuard::Request{&origins_, route_, &record_, &head_, &request_body_,
                                                            [this](std::size_t bytes) { return await_body(bytes); }});
    return guard_->check();
}

void Exchange::swap_secrets() {
    if (!head_.upgrade.empty() && !may_upgrade(head_, *route_)) head_.upgrade.clear();
    vault_ = record_.client->vault;
    mask_.emplace(*vault_, route_->destination,
                  route_->scheme == Scheme::https ? masking::Transport::verified_tls : masking::Transport::cleartext);
    masking::RequestPlan plan = mask_->swap_request(head_);
    if (plan.refusal) throw Refusal::blocked(*plan.refusal);
    request_body_.filter_with(std::move(plan.body));
    gather_up_to_ = plan.gather_up_to;
}

// Until so many bytes of the request's body are waiting, or all of it has come.
Task<> Exchange::await_body(std::size_t bytes) {
    const std::size_t most = std::min<std::uint64_t>(head_.content_length.value_or(bytes), bytes);
    if (most > limits::swapped_body_gather_bytes && !request_body_.received_all()) {
        // With room for the read that passes the limit.
        co_await reserve_for_body(charge_.account(), request_body_, most + Reactor::read_size);
    }
    if (!client_) throw Error("the client has left");
    if (head_.fields.find("Expect")) {
        head_.fields.remove("Expect");
        http::ResponseHead go_on;
        go_on.status = 100;
        client_->send_head(go_on);
    }
    request_body_.read_from(nullptr);
    client_->pause(false);
    if (!gathered_) gathered_ = std::make_unique<Wakeup>(origins_.reactor());
    const auto last_moment = Deadline::Clock::now() + limits::gather_time;
    Deadline too_slow(origins_.reactor(), [this] {
        refuse(Refusal::failure("the body must be read before the request can be sent, and comes too slowly", 408));
    });
    while (client_ && !request_body_.received_all() && request_body_.waiting().size() < bytes) {
        if (mask_) mask_->note_gathered(request_body_.waiting());
        too_slow.set(
            std::min<Deadline::Clock::duration>(limits::gather_pause_time, last_moment - Deadline::Clock::now()));
        co_await gathered_->rings();
    }
    if (!client_) throw Error("the client has left");
    request_body_.read_from(client_);
}

Task<> Exchange::gather_body() {
    const auto too_large = [&] {
        return std::max(head_.content_length.value_or(0), request_body_.waiting().size()) > gather_up_to_;
    };
    if (!too_large()) co_await await_body(gather_up_to_ + 1);
    if (too_large()) {
        throw Refusal::malformed(fmt::format("the body must be read whole before it can be sent, and is larger than {} "
                                             "bytes",
                                             gather_up_to_),
                                 413);
    }
    std::optional<policy::Verdict> refusal;
    request_body_.change_waiting([&](std::string& body) { refusal = mask_->complete_request(head_, body); });
    if (refusal) throw Refusal::blocked(*refusal);
}

Task<> Exchange::call_for_tokens(masking::TokenCall call) {
    const auto caller = record_.client->token_caller;
    if (!caller) {
        throw Refusal::blocked(
            {.source = call.spec->source,
             .why = "its reply would have new credentials, which a gateway's other replicas could not mask",
             .fix = "give the gateway those credentials as a secret, with `from: {command: [...]}`"});
    }
    put_on_record(*record_.client, record_.traffic, *record_.verdict);
    record_.unanswered = "the client gave up before any answer came";
    auto reply = co_await caller->call(*route_, std::move(call));
    if (!client_) co_return;
    mask_->mask_whole_reply(reply);
    client_->send_head(reply.head);
    replying_ = true;
    record_.traffic.status = reply.head.status;
    if (reply.head.has_body) {
        client_->send_data(reply.body);
        client_->send_end({});
    }
    finish();
}

void Exchange::send_on(OriginConnection& connection, bool reused) {
    record_.unfinished = {};
    record_.unanswered = "the client gave up before any answer came";
    on_reused_connection_ = reused;
    if (!reused) ++own_connections_;
    if (!retrying_ && connection.multiplexes()) {
        request_body_.keep_sent(limits::refused_stream_body_bytes);
    } else if (!retrying_ && is_idempotent(head_.method)) {
        request_body_.keep_sent(limits::replayable_body_bytes);
    }
    origin_ = &connection.open(head_, origin_side_);
    reply_body_.read_from(origin_);
    request_body_.send_to(origin_);
}

void Exchange::relay_head(http::ResponseHead& head) {
    const bool switching = head.status == 101;
    const bool interim = head.status < 200 && !switching;
    if (switching && (head_.upgrade.empty() || head.upgrade.empty())) throw Error("it switched protocols unasked");
    if (interim && ++interim_replies_ > limits::interim_replies) throw Error("it sent too many 1xx replies");
    request_body_.forget_sent();
    auto filter = mask_->mask_reply(head);
    if (guard_) filter = http::chain_filters(std::move(filter), guard_->filter_reply(head));
    if (route_->scheme == Scheme::http) {
        auto login_filter = origins_.dialer().parent_login().mask_reply(route_->destination, head_, head);
        filter = http::chain_filters(std::move(filter), std::move(login_filter));
    }
    if (!origins_.dialer().through_gateway()) {
        Refusal::remove_marks(head);
    } else if (const auto refusal = Refusal::from_gateway(head)) {
        if (head.status >= 400 || !refusal->block()) throw Refusal(*refusal);
        record_.verdict = &request_verdict_.emplace(*refusal->block());  // git needs the gateway's report as it is
    }
    client_->send_head(head);
    if (interim) return;

    replying_ = true;
    record_.traffic.status = head.status;
    if (const auto advice = head.status == 401 || head.status == 403 ? mask_->advice() : std::nullopt) {
        record_.client->recorder->advise(route_->destination, *advice);
    }
    if (switching) request_body_.expect_body(true);
    reply_body_.expect_body(head.has_body || switching);
    reply_body_.filter_with(std::move(filter));
    reply_body_.send_to(client_);
}

void Exchange::lose_origin(const Breakage& breakage) {
    drop_origin();
    if (replying_ && reply_body_.received_all()) return;
    record_.cut_off = !may_retry(breakage);
    if (record_.cut_off) throw Refusal::failure(breakage.cause, breakage.status);
    retrying_ = true;
    needs_http1_ = needs_http1_ || breakage.needs_http1;
    forwarding_ = forward();
    forwarding_.start();
}

// A try on a connection made for another request does not count: under load, one can be too late for several in a row.
bool Exchange::may_retry(const Breakage& breakage) const {
    if (!request_body_.can_resend() || own_connections_ >= most_own_connections) return false;
    return breakage.unhandled || (breakage.stale && on_reused_connection_ && is_idempotent(head_.method));
}

void Exchange::drop_origin() {
    if (!origin_) return;
    reply_body_.read_from(nullptr);
    request_body_.send_to(nullptr);
    std::exchange(origin_, nullptr)->release();
}

void Exchange::refuse(const Refusal& refusal) {
    if (!client_) return;
    if (!route_) {
        record_.client = reception_.client();
        record_.traffic = {
            .destination = reception_.destination(), .method = head_.method, .caller = reception_.caller()};
    }
    if (!replying_) {
        auto page = refusal.page(record_.traffic.destination);
        page.head.has_body = head_.method != "HEAD";
        client_->send_head(page.head);
        if (page.head.has_body) {
            client_->send_data(page.body);
            client_->send_end({});
        }
        record_.traffic.status = refusal.status();
    }
    note_traffic();
    record_.close(refusal);
    finish();
}

void Exchange::note_traffic() {
    record_.traffic.bytes_up = request_body_.bytes();
    record_.traffic.bytes_down = reply_body_.bytes();
    if (mask_) record_.traffic.secrets = mask_->swapped_names();
}

void Exchange::finish() {
    if (!client_) return;
    note_traffic();
    record_.close();
    request_body_.read_from(nullptr);
    drop_origin();
    std::exchange(client_, nullptr)->release();
}

void Exchange::on_data(std::string_view bytes) {
    advance([&] { request_body_.push(bytes); });
    if (gathered_) gathered_->ring();
}

void Exchange::on_end(http::Fields& trailers) {
    advance([&] { request_body_.end(trailers); });
    if (gathered_) gathered_->ring();
}

void Exchange::on_drained() {
    advance([&] { reply_body_.resume(); });
}

void Exchange::on_broken(const Breakage& /*breakage*/) {
    record_.cut_off = true;
    if (charge_.account().was_closed()) record_.unfinished = Account::why_closed;
    finish();
}

void Exchange::OriginSide::on_head(http::ResponseHead& head) {
    exchange.advance([&] { exchange.relay_head(head); });
}

void Exchange::OriginSide::on_data(std::string_view bytes) {
    exchange.advance([&] { exchange.reply_body_.push(bytes); });
}

void Exchange::OriginSide::on_end(http::Fields& trailers) {
    exchange.advance([&] {
        if (!trailers.empty()) exchange.mask_->mask_trailers(trailers);
        exchange.reply_body_.end(trailers);
    });
}

void Exchange::OriginSide::on_drained() {
    exchange.advance([&] { exchange.request_body_.resume(); });
}

void Exchange::OriginSide::on_broken(const Breakage& breakage) {
    exchange.advance([&] { exchange.lose_origin(breakage); });
}

}  // namespace postern::proxy
