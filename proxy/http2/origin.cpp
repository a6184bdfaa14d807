#include "proxy/http2/origin.hpp"

#include "proxy/http2/session.hpp"
#include "proxy/io/deadline.hpp"

namespace postern {
namespace {

// A base, so that the stream is there before the session and after it.
struct OwnedStream {
    std::unique_ptr<Stream> stream;
};

class Http2Origin final : public OriginConnection, OwnedStream, Http2Session {
public:
    Http2Origin(std::unique_ptr<Stream> carrier, Keeper& keeper)
        : OwnedStream{std::move(carrier)},
          Http2Session(*stream, Role::client),
          keeper_(keeper),
          deadline_(reactor(), [this] { end(origin_fell_silent()); }) {
        deadline_.set(limits::idle_origin_time);
    }

    bool multiplexes() const override { return true; }
    bool is_doubtful() const override { return stream_count() == 0 && stream->socket().has_news(); }

    bool has_room() const override {
        const std::size_t allowed = nghttp2_session_get_remote_settings(get(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
        return !has_ended() && nghttp2_session_check_request_allowed(get()) &&
               stream_count() < std::min(allowed, limits::http2_streams);
    }

    HttpStream& open(const RequestHead& head, ReplyListener& listener) override {
        keeper_.in_use(*this);
        Http2Stream& opened = add_stream(static_cast<std::int32_t>(nghttp2_session_get_next_stream_id(get())));
        on_activity();
        opened.send_request(head, stream->encrypted() ? "https" : "http");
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
        ResponseHead head{std::move(replying.incoming.head), replying.incoming.status};
        head.has_body = has_body && head.status >= 200;
        replying.has_final_head = head.status >= 200;
        listener->on_head(head);
    }

    void on_invalid_frame(std::string_view /*why*/) override {}  // nghttp2 resets the stream, which is reported

    void on_activity() override {
        if (stream_count() > 0) deadline_.set(limits::silent_origin_time);
    }

    void on_no_streams() override {
        deadline_.set(keeper_.keep_idle(*this) ? limits::idle_origin_time : std::chrono::seconds(0));
    }

    void on_session_end() override {
        deadline_.clear();
        keeper_.closed(*this);
    }

    Keeper& keeper_;
    Deadline deadline_;
};

}  // namespace

std::unique_ptr<OriginConnection> make_http2_origin(std::unique_ptr<Stream> stream, OriginConnection::Keeper& keeper) {
    return std::make_unique<Http2Origin>(std::move(stream), keeper);
}

}  // namespace postern
