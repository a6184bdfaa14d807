#include "proxy/connection/http2_server.hpp"

#include <fmt/core.h>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "proxy/connection/connection.hpp"
#include "proxy/exchange/exchange.hpp"
#include "proxy/http2/session.hpp"

namespace postern::proxy {
namespace {

// RFC 9113, 8.2.3: HTTP/2 may split the Cookie field, and HTTP/1.1 may not.
void join_cookies(http::Fields& fields) {
    std::string joined;
    std::size_t count = 0;
    for (const http::Field field : fields) {
        if (field.name == "cookie") joined.append(count++ == 0 ? "" : "; ").append(field.value);
    }
    if (count < 2) return;
    fields.remove("cookie");
    fields.add("cookie", joined);
}

std::optional<Refusal> fault_in(const Http2Stream::Incoming& request) {
    if (request.is_oversize()) return Refusal::malformed("the request's head is too large", 431);
    if (!request.host.empty() && !request.authority.empty() && !equals_ignoring_case(request.host, request.authority)) {
        return Refusal::blocked(policy::Reason::name_mismatch,
                                "its Host field and :authority differ");  // RFC 9113, 8.3.1
    }
    return std::nullopt;
}

class Http2Server final : Http2Session {
public:
    Http2Server(Connection& connection, Reception& reception)
        : Http2Session(connection.stream(), Role::server),
          connection_(connection),
          reception_(reception),
          ended_(connection.reactor()),
          last_call_(connection.reactor(), [this] { accept_no_more(); }),
          phase_watch_(connection, [this] { announce_shutdown(); }) {
        connection_.deadline().clear();
        on_no_streams();
        announce_shutdown();
    }

    // NOLINTNEXTLINE(bugprone-exception-escape): it may set a timer, which fails only when memory has run out
    ~Http2Server() override { end({}); }

    auto ends() { return ended_.rings(); }

private:
    void on_head(Http2Stream& stream, bool has_body) override {
        if (connection_.phase() == Phase::serving) last_call_.clear();
        stream.has_final_head = true;
        auto owned = std::make_unique<Exchange>(connection_.services().origins, reception_, stream);
        Exchange& exchange = *owned;
        stream.listen(std::move(owned));
        Http2Stream::Incoming& incoming = stream.incoming;
        if (const auto refusal = fault_in(incoming)) {
            exchange.refuse(*refusal);
            return;
        }
        http::RequestHead head{std::move(incoming.head), std::move(incoming.method),
                               std::move(incoming.authority.empty() ? incoming.host : incoming.authority),
                               std::move(incoming.path), incoming.accepts_trailers};
        head.has_body = has_body;
        join_cookies(head.fields);
        exchange.start(std::move(head));
    }

    void on_invalid_frame(Http2Stream* stream, std::string_view why) override {
        const auto refusal = Refusal::malformed(fmt::format("the request is not valid HTTP/2: {}", why));
        if (stream && stream->listener()) {
            static_cast<Exchange*>(stream->listener())->refuse(refusal);
        } else {
            record_refusal(reception_.client(),
                           {.destination = reception_.destination(), .caller = reception_.caller()}, refusal);
        }
    }

    void on_no_streams() override {
        if (connection_.phase() == Phase::serving) last_call_.set(limits::idle_client_time);
    }
    void on_session_end() override { ended_.ring(); }

    // RFC 9113, 6.8: a first GOAWAY, and a second once the requests that were on their way have come.
    void announce_shutdown() {
        if (connection_.phase() != Phase::draining) return;
        nghttp2_submit_shutdown_notice(get());
        send_soon();
        last_call_.set(limits::idle_client_time_in_drain);
    }

    void accept_no_more() {
        if (stream_count() == 0)
            connection_.deadline().set(limits::idle_client_time);  // for a client that reads nothing
        const auto last = nghttp2_session_get_last_proc_stream_id(get());
        nghttp2_submit_goaway(get(), NGHTTP2_FLAG_NONE, last, NGHTTP2_NO_ERROR, nullptr, 0);
        send_soon();
    }

    Connection& connection_;
    Reception& reception_;
    Wakeup ended_;
    Deadline last_call_;
    Connection::PhaseWatch phase_watch_;
};

}  // namespace

Task<> serve_http2(Connection& connection, Reception& reception) {
    auto server = std::make_unique<Http2Server>(connection, reception);
    co_await server->ends();
    server.reset();
    co_await close_after_output(connection, Closing::gently);
}

}  // namespace postern::proxy
