#include "proxy/connection/http1_server.hpp"

#include "base/limits.hpp"
#include "proxy/connection/connection.hpp"
#include "proxy/exchange/exchange.hpp"
#include "proxy/http1/parser.hpp"
#include "proxy/http1/writer.hpp"
#include "proxy/io/awaiting.hpp"

namespace postern::proxy {
namespace {

enum class Http1Ending : std::uint8_t { gentle, abrupt, idle, taken_over };

class Http1Server final : ClientStream, Link::Owner {
public:
    Http1Server(Connection& connection, Reception& reception)
        : connection_(connection),
          reception_(reception),
          link_(connection.stream(), *this),
          ended_(connection.reactor()),
          idle_(connection.reactor(), [this] { end(Http1Ending::idle); }),
          phase_watch_(connection, [this] { expect_request_in_time(); }) {
        if (connection.client()) expect_request_in_time();
    }

    // NOLINTNEXTLINE(bugprone-exception-escape): it may set a timer, which fails only when memory has run out
    ~Http1Server() override { lose_client(); }

    auto ends() { return ended_.rings(); }
    Http1Ending ending() const { return *ending_; }
    http::RequestHead& last_request() { return parser_.head(); }

private:
    void on_input(std::string_view& input) override {
        try {
            while (!ending_ && !received_all_ && relay_next(input)) {
            }
        } catch (const Refusal& refusal) {
            closing_ = true;
            if (!exchange_) open_exchange();
            exchange_->refuse(refusal);
        }
        if (input_end_ && !received_all_) end_input();
    }

    bool relay_next(std::string_view& input) {
        if (upgraded_) {
            if (!input.empty()) exchange_->on_data(std::exchange(input, {}));
            return false;
        }
        const bool had_begun = parser_.has_begun();
        switch (parser_.next(input)) {
            case Parsed::nothing:
                if (!had_begun && parser_.has_begun() && connection_.client()) {
                    idle_.clear();
                    connection_.deadline().set(limits::handshake_time);
                }
                return false;
            case Parsed::head:
                begin_request(parser_.head());
                break;
            case Parsed::data:
                exchange_->on_data(parser_.data());
                break;
            case Parsed::end:
                end_request();
                break;
        }
        return true;
    }

    void begin_request(http::RequestHead& head) {
        connection_.deadline().clear();
        idle_.clear();
        if (reception_.takes_over(head)) {
            end(Http1Ending::taken_over);
            return;
        }
        is_head_ = head.method == "HEAD";
        wants_trailers_ = head.accepts_trailers;
        received_all_ = !head.has_body;
        closing_ = !parser_.keeps_alive();
        open_exchange().start(std::move(head));
    }

    Exchange& open_exchange() {
        exchange_ =
            std::make_unique<Exchange>(connection_.services().origins, reception_, static_cast<ClientStream&>(*this));
        return *exchange_;
    }

    void end_request() {
        received_all_ = true;
        exchange_->on_end(parser_.trailers());
    }

    void on_input_end(Input how) override {
        input_end_ = how;
        // In the clear, a client may end its side and still wait for the reply. Under TLS, that means it has left.
        if (how != Input::ended || (link_.stream().encrypted() && exchange_ && !upgraded_)) {
            lose_client();
        } else if (!received_all_) {
            end_input();
        } else {
            connection_.deadline().set(limits::half_closed_time);
        }
    }

    void end_input() {
        if (upgraded_ && exchange_) {
            end_request();
        } else {
            lose_client();
        }
    }

    void send_head(const http::ResponseHead& head) override {
        const bool interim = head.status < 200 && head.status != 101;
        if (interim && parser_.is_http_1_0()) return;  // RFC 9110, 15.2
        const Framing framing = interim ? Framing::none : reply_framing(head);
        std::string text = connection_.reactor().spares().take();
        format_reply_head(text, head, framing, interim ? "" : settle_connection(head, framing));
        link_.write(text);
        connection_.reactor().spares().give_back(std::move(text));
        if (interim) return;
        body_.begin(framing, head.content_length.value_or(0));
        sent_all_ = !head.has_body && !upgraded_;
    }

    Framing reply_framing(const http::ResponseHead& head) const {
        if (head.status == 101) return Framing::until_close;
        if (is_head_ || head.status == 204 || head.status == 304) return Framing::none;
        const bool may_have_trailers = wants_trailers_ && head.fields.find("Trailer") && !parser_.is_http_1_0();
        if (!head.has_body || (head.content_length && !may_have_trailers)) return Framing::length;
        return parser_.is_http_1_0() ? Framing::until_close : Framing::chunked;
    }

    // Decides what becomes of the connection after this reply, and gives the Connection field that says so.
    std::string_view settle_connection(const http::ResponseHead& head, Framing framing) {
        // After an early reply, nobody can tell whether the next bytes are the body or a new request.
        closing_ = closing_ || !received_all_ || framing == Framing::until_close || !connection_.client() ||
                   connection_.phase() != Phase::serving;
        if (head.status == 101) {
            upgraded_ = true;
            received_all_ = false;
            link_.offer_again();
            return "Upgrade";
        }
        if (closing_) return "close";
        return parser_.is_http_1_0() ? "keep-alive" : "";
    }

    void send_data(std::string_view bytes) override { body_.write(bytes); }
    const std::shared_ptr<Account>& account() const override { return connection_.stream().account(); }
    bool congested() const override { return link_.congested(); }
    void pause(bool paused) override { link_.pause(paused); }

    void send_end(const http::Fields& trailers) override {
        body_.end(trailers);
        sent_all_ = true;
        if (upgraded_) connection_.deadline().set(limits::half_closed_time);
    }

    void release() override {
        connection_.reactor().retire(std::move(exchange_));
        link_.pause(false);
        if (!sent_all_) {
            end(body_.framing() == Framing::until_close ? Http1Ending::abrupt : Http1Ending::gentle);
        } else if (closing_ || !received_all_) {
            end(Http1Ending::gentle);
        } else if (link_.congested()) {  // a client that sends requests and reads no replies gets no further
            connection_.deadline().set(limits::idle_client_time);
        } else {
            await_request();
        }
    }

    void await_request() {
        parser_.reset();
        body_.begin(Framing::none);
        received_all_ = sent_all_ = is_head_ = false;
        expect_request_in_time();
        if (link_.holds_input() || input_end_) link_.offer_again();
    }

    // While draining, a request that is already on its way is still served.
    void expect_request_in_time() {
        if (exchange_ || parser_.has_begun()) return;
        connection_.deadline().clear();
        idle_.set(connection_.phase() == Phase::serving ? limits::idle_client_time : limits::idle_client_time_in_drain);
    }

    void on_output_sent() override {
        if (input_end_) connection_.deadline().set(limits::half_closed_time);
        if (exchange_) {
            exchange_->on_drained();
        } else if (received_all_) {
            await_request();
        }
    }

    void on_output_failed() override { lose_client(); }

    void lose_client() {
        closing_ = true;
        if (exchange_) exchange_->on_broken({});
        end(Http1Ending::gentle);
    }

    void end(Http1Ending ending) {
        if (ending_) return;
        ending_ = ending;
        link_.stop();
        ended_.ring();
    }

    Connection& connection_;
    Reception& reception_;
    Link link_;
    BodyWriter body_{link_};
    Http1Parser<http::RequestHead> parser_;
    std::unique_ptr<Exchange> exchange_;
    Wakeup ended_;
    Deadline idle_;
    Connection::PhaseWatch phase_watch_;
    std::optional<Http1Ending> ending_;
    std::optional<Input> input_end_;
    bool is_head_ = false;
    bool wants_trailers_ = false;
    bool received_all_ = false;
    bool sent_all_ = false;
    bool closing_ = false;
    bool upgraded_ = false;
};

}  // namespace

Task<std::optional<http::RequestHead>> serve_http1(Connection& connection, Reception& reception) {
    auto server = std::make_unique<Http1Server>(connection, reception);
    co_await server->ends();
    const Http1Ending ending = server->ending();
    http::RequestHead request = std::move(server->last_request());
    server.reset();
    if (ending == Http1Ending::taken_over) co_return request;
    const Closing orderly = ending == Http1Ending::idle ? Closing::promptly : Closing::gently;
    co_await close_after_output(connection, ending == Http1Ending::abrupt ? Closing::abruptly : orderly);
    co_return std::nullopt;
}

Task<> reply_and_close(Connection& connection, http::ResponseHead head, std::string body) {
    std::string text;
    head.content_length = body.size();
    format_reply_head(text, head, Framing::length, "close");
    connection.stream().write(text + body);
    co_await close_after_output(connection, Closing::gently);
}

}  // namespace postern::proxy
