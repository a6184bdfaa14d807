#include "proxy/http2/origin.hpp"

#include "proxy/http2/session.hpp"
#include "proxy/io/deadline.hpp"

namespace postern::proxy {
namespace {

// A base, so that the stream is there before the session and after it.
struct OwnedStream {
    std::unique_ptr<Stream> stream;
};

class Http2Origin final : public OriginConnection, OwnedStream, Http2Session {
public:
    Http2Origin(std::unique_ptr<Stream> carrier, Keeper& keeper, std::shared_ptr<void> until_settled)
        : OwnedStream{std::move(carrier)},
          Http2Session(*stream, Role::client),
          keeper_(keeper),
          until_settled_(std::move(until_settled)),
          deadline_(
              reactor(),
              [this] {
                  end(settled_ ? origin_fell_silent() : Breakage{"it agreed to HTTP/2 and then did not speak it", 504});
              }),
          next_check_(reactor(), [this] { check_for_life(); }) {
        deadline_.set(limits::dial_time);
    }

    bool multiplexes() const override { return true; }
    bool is_doubtful() const override { return stream_count() == 0 && stream->socket().has_news(); }

    bool has_room() const override {
        const std::size_t allowed = nghttp2_session_get_remote_settings(get(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
        return !has_ended() && !(silence_ && silence_->is_suspect) && nghttp2_session_check_request_allowed(get()) &&
               stream_count() < (settled_ ? std::min(allowed, limits::http2_streams) : 1);
    }

    HttpStream& open(const http::RequestHead& head, ReplyListener& listener) override {
        keeper_.in_use(*this);
        Http2Stream& opened = add_stream(static_cast<std::int32_t>(nghttp2_session_get_next_stream_id(get())));
        expect_activity();
        if (!silence_) {
            silence_ = Silence{opened.id()};
            next_check_.set(limits::origin_check_interval);
        }
        opened.send_request(head, stream->encrypted() ? "https" : "http");
        opened.is_head_request = head.method == "HEAD";
        opened.listen(listener);
        return opened;
    }

    void close_idle() override { end({}); }

private:
    // Nothing has come since a request was sent.
    struct Silence {
        std::int32_t first_stream = 0;
        std::chrono::milliseconds length{};
        bool has_pinged = false;
        bool is_suspect = false;  // new requests take another connection
    };

    // Only TCP's silence ends a request. An origin that does not answer a PING may just be busy with it.
    void check_for_life() {
        Silence& silence = *silence_;
        silence.length += limits::origin_check_interval;
        next_check_.set(limits::origin_check_interval);
        const auto is_unreachable_for = [&](std::chrono::milliseconds time) {
            return silence.length >= time && stream->socket().is_unreachable_for(time);
        };
        silence.is_suspect = silence.has_pinged || is_unreachable_for(limits::origin_check_interval);
        if (silence.is_suspect && stream_count() == 0) {
            end({});
        } else if (is_unreachable_for(limits::unreachable_origin_time_for_earlier)) {
            end(origin_unreachable());
        } else if (is_unreachable_for(limits::unreachable_origin_time)) {
            keeper_.lost_path();
            break_streams_from(silence.first_stream, origin_unreachable());
        } else if (!silence.has_pinged) {
            silence.has_pinged = ping();
        }
    }

    // A gRPC server hangs up on a client that sends more than this between two of its replies.
    bool ping() {
        const auto now = Deadline::Clock::now();
        if (pings_ >= 2 && now < last_ping_ + std::chrono::minutes(5)) return false;
        ++pings_;
        last_ping_ = now;
        send_soon();
        return nghttp2_submit_ping(get(), NGHTTP2_FLAG_NONE, nullptr) == 0;
    }

    void on_head(Http2Stream& replying, bool has_body) override {
        pings_ = 0;
        auto* listener = static_cast<ReplyListener*>(replying.listener());
        if (!listener) return;
        if (replying.incoming.is_oversize()) {
            listener->on_broken({"its reply's head is too large"});
            return;
        }
        http::ResponseHead head{std::move(replying.incoming.head), replying.incoming.status};
        // RFC 9110, 6.4.1. The frame that ends the stream may still be to come.
        head.has_body =
            has_body && head.status >= 200 && head.status != 204 && head.status != 304 && !replying.is_head_request;
        replying.has_final_head = head.status >= 200;
        listener->on_head(head);
    }

    void on_invalid_frame(Http2Stream* /*stream*/, std::string_view /*why*/) override {
    }  // nghttp2 resets the stream, which is reported

    void on_activity() override {
        silence_.reset();
        next_check_.clear();
        expect_activity();
    }

    void expect_activity() {
        if (settled_ && stream_count() > 0) deadline_.set(limits::silent_origin_time);
    }

    void on_settings() override {
        if (!std::exchange(settled_, true)) keeper_.settled();
        until_settled_.reset();
    }

    void on_no_streams() override { deadline_.set(keeper_.keep_idle(*this)); }

    void on_session_end() override {
        deadline_.clear();
        next_check_.clear();
        keeper_.closed(*this);
    }

    Keeper& keeper_;
    std::shared_ptr<void> until_settled_;
    bool settled_ = false;
    Deadline deadline_;
    Deadline next_check_;
    std::optional<Silence> silence_;
    int pings_ = 0;
    Deadline::Clock::time_point last_ping_;
};

}  // namespace

std::unique_ptr<OriginConnection> make_http2_origin(std::unique_ptr<Stream> stream, OriginConnection::Keeper& keeper,
                                                    std::shared_ptr<void> until_settled) {
    return std::make_unique<Http2Origin>(std::move(stream), keeper, std::move(until_settled));
}

}  // namespace postern::proxy
