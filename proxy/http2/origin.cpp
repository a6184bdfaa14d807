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
          deadline_(reactor(), [this] {
              end(settled_ ? origin_fell_silent() : Breakage{"it agreed to HTTP/2 and then did not speak it", 504});
          }) {
        deadline_.set(limits::dial_time);
    }

    bool multiplexes() const override { return true; }
    bool is_doubtful() const override { return stream_count() == 0 && stream->socket().has_news(); }

    bool has_room() const override {
        const std::size_t allowed = nghttp2_session_get_remote_settings(get(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
        return !has_ended() && nghttp2_session_check_request_allowed(get()) &&
               stream_count() < (settled_ ? std::min(allowed, limits::http2_streams) : 1);
    }

    HttpStream& open(const http::RequestHead& head, ReplyListener& listener) override {
        keeper_.in_use(*this);
        Http2Stream& opened = add_stream(static_cast<std::int32_t>(nghttp2_session_get_next_stream_id(get())));
        on_activity();
        opened.send_request(head, stream->encrypted() ? "https" : "http");
        opened.is_head_request = head.method == "HEAD";
        opened.listen(listener);
        return opened;
    }

private:
    void on_head(Http2Stream& replying, bool has_body) override {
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
        if (settled_ && stream_count() > 0) deadline_.set(limits::silent_origin_time);
    }

    void on_settings() override {
        if (!std::exchange(settled_, true)) keeper_.settled();
        until_settled_.reset();
    }

    void on_no_streams() override {
        deadline_.set(keeper_.keep_idle(*this) ? limits::idle_origin_time : std::chrono::seconds(0));
    }

    void on_session_end() override {
        deadline_.clear();
        keeper_.closed(*this);
    }

    Keeper& keeper_;
    std::shared_ptr<void> until_settled_;
    bool settled_ = false;
    Deadline deadline_;
};

}  // namespace

std::unique_ptr<OriginConnection> make_http2_origin(std::unique_ptr<Stream> stream, OriginConnection::Keeper& keeper,
                                                    std::shared_ptr<void> until_settled) {
    return std::make_unique<Http2Origin>(std::move(stream), keeper, std::move(until_settled));
}

}  // namespace postern::proxy
