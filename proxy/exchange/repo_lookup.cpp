#include "proxy/exchange/repo_lookup.hpp"

#include <utility>

#include "base/credentials/credentials.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "proxy/io/wakeup.hpp"
#include "proxy/masking/exchange_mask.hpp"

namespace postern::proxy {
namespace {

// One request, whose reply is kept whole.
class WholeReply final : public ReplyListener {
public:
    WholeReply(OriginConnection& connection, const http::RequestHead& head, std::string_view body, Reactor& reactor)
        : ended(reactor), stream_(&connection.open(head, *this)) {
        if (!head.has_body) return;
        stream_->send_data(body);
        stream_->send_end({});
    }
    WholeReply(const WholeReply&) = delete;
    ~WholeReply() override { release(); }

    Wakeup ended;
    policy::LookupAnswer answer;
    std::optional<Breakage> breakage;

private:
    void on_head(http::ResponseHead& head) override {
        answer.status = head.status;
        if (head.status >= 200 && !head.has_body) release();
    }

    void on_data(std::string_view bytes) override {
        answer.body += bytes;
        if (answer.body.size() > limits::judged_json_bytes) on_broken({"its answer is too large"});
    }

    void on_end(http::Fields& /*trailers*/) override { release(); }
    void on_drained() override {}

    void on_broken(const Breakage& cause) override {
        breakage = cause;
        release();
    }

    void release() {
        if (!stream_) return;
        std::exchange(stream_, nullptr)->release();
        ended.ring();
    }

    HttpStream* stream_;
};

http::RequestHead lookup_head(const http::RequestHead& asker, const policy::RepoLookup& lookup) {
    http::RequestHead head;
    head.method = lookup.body.empty() ? "GET" : "POST";
    head.authority = asker.authority;
    head.target = lookup.target;
    for (const http::Field field : asker.fields) {
        if (is_credential_header(field.name)) head.fields.add(field.name, field.value);
    }
    head.fields.add("User-Agent", "postern");
    head.fields.add("Accept-Encoding", "identity");
    if (lookup.body.empty()) return head;
    head.fields.add("Content-Type", "application/json");
    head.has_body = true;
    head.content_length = lookup.body.size();
    return head;
}

// It changes nothing, so it can be sent again if a kept connection turns out to be closed.
Task<policy::LookupAnswer> send_lookup(OriginPool& origins, std::shared_ptr<Client> client,
                                       std::shared_ptr<const Route> route, const http::RequestHead& head,
                                       std::string_view body) {
    for (bool is_first = true;; is_first = false) {
        OriginPool::Lease lease{is_first ? origins.find(client, *route, {}) : nullptr};
        if (!lease.connection) lease = co_await origins.dial(client, route, {.http1_only = !is_first});
        WholeReply reply(*lease.connection, head, body, origins.reactor());
        co_await reply.ended.rings();
        if (!reply.breakage) co_return std::move(reply.answer);
        if (!is_first) throw Error(reply.breakage->cause);
    }
}

}  // namespace

Task<policy::LookupAnswer> look_up_repo(OriginPool& origins, std::shared_ptr<const Route> route,
                                        const TrafficRecord& asker, const http::RequestHead& head,
                                        const policy::RepoLookup& lookup) {
    const auto client = asker.client;
    const auto vault = client->vault;
    auto question = lookup_head(head, lookup);
    masking::ExchangeMask mask(
        *vault, route->destination,
        route->scheme == Scheme::https ? masking::Transport::verified_tls : masking::Transport::cleartext);
    if (auto refusal = mask.swap_request(question).refusal) throw Refusal::blocked(std::move(*refusal));

    TrafficRecord record;
    record.verdict = &route->verdict;
    record.traffic = asker.traffic;
    record.traffic.method = question.method;
    record.traffic.path = lookup.target;
    record.traffic.secrets = mask.swapped_names();
    put_on_record(*client, record.traffic, route->verdict);
    record.client = client;
    record.unfinished = "postern asked it which repository a write is for, and got no answer";

    auto asking = send_lookup(origins, client, route, question, lookup.body);
    const bool answered = co_await finishes_within(origins.reactor(), limits::repo_lookup_time, asking);
    if (!answered) throw Refusal::failure(std::string(record.unfinished), 504);
    auto answer = asking.result();
    record.unfinished = {};
    record.traffic.status = answer.status;
    record.traffic.bytes_up = lookup.body.size();
    record.traffic.bytes_down = answer.body.size();
    answer.body = vault->mask(answer.body);  // a block may quote it
    co_return answer;
}

}  // namespace postern::proxy
