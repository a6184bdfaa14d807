#include "proxy/http1/origin.hpp"

#include <fmt/core.h>

#include "base/limits.hpp"
#include "proxy/http1/parser.hpp"
#include "proxy/http1/writer.hpp"
#include "proxy/io/deadline.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::proxy {
namespace {

Framing request_framing(const http::RequestHead& head) {
    if (head.has_body) return head.content_length ? Framing::length : Framing::chunked;
    // RFC 9110, 8.6: where a body has a meaning, an empty one is announced too.
    return head.method == "POST" || head.method == "PUT" || head.method == "PATCH" ? Framing::length : Framing::none;
}

class Http1Origin final : public OriginConnection, HttpStream, Link::Owner {
public:
    Http1Origin(std::unique_ptr<Stream> stream, std::optional<Forwarder> forwarder, Keeper& keeper)
        : stream_(std::move(stream)),
          forwarder_(std::move(forwarder)),
          keeper_(&keeper),
          link_(*stream_, *this),
          deadline_(stream_->reactor(), [this] { fail(origin_fell_silent()); }),
          path_check_(stream_->reactor(), [this] { check_path(); }) {
        deadline_.set(limits::idle_origin_time);
    }

    bool multiplexes() const override { return false; }
    bool has_room() const override { return !listener_; }
    bool is_doubtful() const override { return stream_->has_buffered_input() || stream_->socket().has_news(); }

    HttpStream& open(const http::RequestHead& head, ReplyListener& listener) override {
        keeper_->in_use(*this);
        listener_ = &listener;
        is_head_ = head.method == "HEAD";
        sent_all_ = !head.has_body;
        heard_ = received_all_ = false;
        expect_reply();
        path_check_.set(limits::unreachable_origin_time);
        const Framing framing = request_framing(head);
        std::string text = stream_->reactor().spares().take();
        format_request_head(text, head, framing, forwarder_ ? &*forwarder_ : nullptr);
        link_.write(text);
        stream_->reactor().spares().give_back(std::move(text));
        body_.begin(framing, head.content_length.value_or(0));
        return *this;
    }

    void close_idle() override { close(); }

private:
    // The kernel would go on trying for a quarter of an hour.
    void check_path() {
        if (!keeper_ || !listener_ || heard_) return;
        if (!stream_->socket().is_unreachable_for(limits::unreachable_origin_time)) return;
        keeper_->lost_path();
        fail(origin_unreachable());
    }

    void send_data(std::string_view bytes) override { body_.write(bytes); }
    bool congested() const override { return link_.congested(); }
    void pause(bool paused) override { link_.pause(paused); }

    void send_end(const http::Fields& trailers) override {
        body_.end(trailers);
        sent_all_ = true;
    }

    void release() override {
        listener_ = nullptr;
        if (!keeper_) return;
        link_.pause(false);
        // RFC 9112, 9.3.
        const bool reusable = sent_all_ && received_all_ && !upgraded_ && parser_.keeps_alive() && !output_failed_;
        const auto kept_for = reusable && idle_time().count() > 0 ? keeper_->keep_idle(*this) : std::chrono::seconds(0);
        if (kept_for.count() > 0) {
            deadline_.set(std::min(kept_for, idle_time()));
        } else if (sent_all_ && received_all_ && stream_->unsent() > 0) {
            closing_ = true;
            deadline_.set(limits::linger_time);
        } else {
            close();
        }
    }

    // A POST that crosses the origin's close cannot be sent again, so the connection is given up a little sooner.
    std::chrono::seconds idle_time() const {
        const auto announced = parser_.keep_alive_time();
        if (!announced) return limits::idle_origin_time;
        return std::min(*announced - std::chrono::seconds(1), limits::idle_origin_time);
    }

    void expect_reply() {
        parser_.reset();
        if (is_head_) parser_.expect_no_body();
        expect_activity();
    }

    // An upgraded connection may rest for as long as its two ends like.
    void expect_activity() {
        if (upgraded_ && !sent_all_) {
            deadline_.clear();
        } else if (listener_) {
            deadline_.set(limits::silent_origin_time);
        }
    }

    void on_input(std::string_view& input) override {
        heard_ = true;
        try {
            while (listener_ && !received_all_ && relay_next(input)) {
            }
        } catch (const Refusal& refusal) {
            fail({refusal.what()});
        }
        // Bytes that nobody asked for would be taken for the next request's reply.
        if (!input.empty() && (!listener_ || received_all_)) fail({"it sent more than its reply"});
        expect_activity();
    }

    bool relay_next(std::string_view& input) {
        if (upgraded_) {
            if (!input.empty()) listener_->on_data(std::exchange(input, {}));
            return false;
        }
        switch (parser_.next(input)) {
            case Parsed::nothing:
                return false;
            case Parsed::head:
                relay_reply_head(parser_.head());
                break;
            case Parsed::data:
                listener_->on_data(parser_.data());
                break;
            case Parsed::end:
                end_reply();
                break;
        }
        return true;
    }

    void relay_reply_head(http::ResponseHead& head) {
        if (forwarder_ && head.status == 407) {
            throw Refusal::from_gateway(head).value_or(
                Refusal::failure("the proxy on the way answered 407: " + login_advice(head)));
        }
        const bool interim = head.status < 200 && head.status != 101;
        if (head.status < 200 || head.status == 204) head.content_length.reset();  // RFC 9110, 8.6
        if (head.status == 101) {
            upgraded_ = true;
            sent_all_ = false;
            body_.begin(Framing::until_close);
        }
        received_all_ = head.status >= 200 && !head.has_body;
        listener_->on_head(head);
        if (interim) expect_reply();
    }

    void end_reply() {
        received_all_ = true;
        listener_->on_end(parser_.trailers());
    }

    void on_input_end(Input how) override {
        if (listener_ && !received_all_ && upgraded_ && how != Input::failed) {
            end_reply();
            return;
        }
        // RFC 9112, 9.8: without TLS's own goodbye, a reply that ends at close may have been cut short.
        if (listener_ && !received_all_ && parser_.ends_at_close() && how == Input::ended) {
            output_failed_ = true;
            end_reply();
        }
        const std::string cause = how == Input::failed ? stream_->failure() : "it closed the connection";
        fail({.cause = fmt::format("{} {}", cause, heard_ ? "in the middle of its reply" : "before any reply"),
              .stale = !heard_});
    }

    void on_output_sent() override {
        if (closing_) close();
        if (!listener_) return;
        expect_activity();
        listener_->on_drained();
    }

    // The origin may have said why it stopped reading, so its reply is still waited for.
    void on_output_failed() override {
        output_failed_ = true;
        if (closing_ || received_all_) fail({stream_->failure()});
        if (listener_) listener_->on_drained();
    }

    void fail(const Breakage& breakage) {
        close();
        if (listener_) listener_->on_broken(breakage);
    }

    void close() {
        link_.stop();
        deadline_.clear();
        if (keeper_) std::exchange(keeper_, nullptr)->closed(*this);
    }

    std::unique_ptr<Stream> stream_;
    std::optional<Forwarder> forwarder_;
    Keeper* keeper_;
    Link link_;
    BodyWriter body_{link_};
    Deadline deadline_;
    Deadline path_check_;
    Http1Parser<http::ResponseHead> parser_;
    ReplyListener* listener_ = nullptr;
    bool is_head_ = false;
    bool heard_ = false;
    bool sent_all_ = false;
    bool received_all_ = false;
    bool upgraded_ = false;
    bool output_failed_ = false;
    bool closing_ = false;
};

}  // namespace

std::unique_ptr<OriginConnection> make_http1_origin(std::unique_ptr<Stream> stream, std::optional<Forwarder> forwarder,
                                                    OriginConnection::Keeper& keeper) {
    return std::make_unique<Http1Origin>(std::move(stream), std::move(forwarder), keeper);
}

}  // namespace postern::proxy
