#include "proxy/http2/session.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace postern::proxy {
namespace {

constexpr std::size_t frame_header_size = 9;

constexpr std::int32_t connection_window = 1 << 30;

}  // namespace

struct Http2Session::Callbacks {
    static Http2Session& self(void* session) { return *static_cast<Http2Session*>(session); }

    static int begin_headers(nghttp2_session* /*raw*/, const nghttp2_frame* frame, void* session) {
        const bool opens = frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
        Http2Stream* stream =
            opens ? &self(session).add_stream(frame->hd.stream_id) : self(session).find(frame->hd.stream_id);
        if (stream) stream->has_heard = true;
        return 0;
    }

    static int header(nghttp2_session* /*raw*/, const nghttp2_frame* frame, const std::uint8_t* name,
                      std::size_t name_size, const std::uint8_t* value, std::size_t value_size, std::uint8_t /*flags*/,
                      void* session) {
        Http2Stream* stream = self(session).find(frame->hd.stream_id);
        if (!stream) return 0;
        stream->receive_field(as_text({name, name_size}), trimmed(as_text({value, value_size})));
        // A head that is too large gets its refusal when it ends. One that goes on and on ends the connection.
        const bool endless = stream->incoming.bytes + stream->incoming.count > 8 * limits::head_bytes;
        return endless ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
    }

    static int frame_received(nghttp2_session* /*raw*/, const nghttp2_frame* frame, void* session) {
        self(session).on_frame(*frame);
        return 0;
    }

    static int invalid_frame(nghttp2_session* /*raw*/, const nghttp2_frame* frame, int error, void* session) {
        Http2Stream* stream = self(session).find(frame->hd.stream_id);
        if (error != NGHTTP2_ERR_REFUSED_STREAM) self(session).on_invalid_frame(stream, nghttp2_strerror(error));
        return 0;
    }

    static int data_received(nghttp2_session* raw, std::uint8_t /*flags*/, std::int32_t id, const std::uint8_t* bytes,
                             std::size_t size, void* session) {
        nghttp2_session_consume_connection(raw, size);  // one stalled stream must not stall the others
        if (Http2Stream* stream = self(session).find(id)) stream->receive_data(as_text({bytes, size}));
        return 0;
    }

    static int send_data(nghttp2_session* /*raw*/, nghttp2_frame* /*frame*/, const std::uint8_t* frame_header,
                         std::size_t size, nghttp2_data_source* source, void* session) {
        auto& stream = *static_cast<Http2Stream*>(source->ptr);
        Link& link = self(session).link_;
        link.write(as_text({frame_header, frame_header_size}));
        link.write(stream.unsent().substr(0, size));
        if (stream.consume_unsent(size)) self(session).drained_.push_back(stream.id());
        return link.congested() ? NGHTTP2_ERR_PAUSE : 0;
    }

    static int frame_sent(nghttp2_session* /*raw*/, const nghttp2_frame* frame, void* session) {
        const bool opens = frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
        Http2Stream* stream = opens || ends_stream(*frame) ? self(session).find(frame->hd.stream_id) : nullptr;
        if (stream && opens) stream->open_window();
        if (stream && ends_stream(*frame)) stream->on_last_frame_sent();
        return 0;
    }

    // Without its head, the peer would wait for the stream for ever.
    static int frame_not_sent(nghttp2_session* /*raw*/, const nghttp2_frame* frame, int error, void* session) {
        const bool lost_head = frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat != NGHTTP2_HCAT_REQUEST;
        Http2Stream* stream = self(session).find(frame->hd.stream_id);
        if (stream && lost_head && error == NGHTTP2_ERR_FRAME_SIZE_ERROR) stream->reset(NGHTTP2_INTERNAL_ERROR);
        return 0;
    }

    static int stream_closed(nghttp2_session* /*raw*/, std::int32_t id, std::uint32_t code, void* session) {
        Http2Stream* stream = self(session).find(id);
        if (!stream) return 0;
        const bool cut = !stream->received_all;
        const bool needs_http1 = code == NGHTTP2_HTTP_1_1_REQUIRED;
        const bool refused = code == NGHTTP2_REFUSED_STREAM || needs_http1;  // RFC 9113, 7 and 8.7
        stream->on_closed({.cause = cut ? fmt::format("it reset the stream ({})", nghttp2_http2_strerror(code)) : "",
                           .unhandled = refused && !stream->has_heard,
                           .needs_http1 = needs_http1});
        return 0;
    }

    static bool ends_stream(const nghttp2_frame& frame) {
        return (frame.hd.type == NGHTTP2_HEADERS || frame.hd.type == NGHTTP2_DATA) &&
               (frame.hd.flags & NGHTTP2_FLAG_END_STREAM);
    }

    static auto table() {
        nghttp2_session_callbacks* raw = nullptr;
        if (nghttp2_session_callbacks_new(&raw) != 0) throw std::bad_alloc();
        nghttp2_session_callbacks_set_on_begin_headers_callback(raw, begin_headers);
        nghttp2_session_callbacks_set_on_header_callback(raw, header);
        nghttp2_session_callbacks_set_on_frame_recv_callback(raw, frame_received);
        nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(raw, invalid_frame);
        nghttp2_session_callbacks_set_on_data_chunk_recv_callback(raw, data_received);
        nghttp2_session_callbacks_set_send_data_callback(raw, send_data);
        nghttp2_session_callbacks_set_on_frame_send_callback(raw, frame_sent);
        nghttp2_session_callbacks_set_on_frame_not_send_callback(raw, frame_not_sent);
        nghttp2_session_callbacks_set_on_stream_close_callback(raw, stream_closed);
        return Handle<nghttp2_session_callbacks, nghttp2_session_callbacks_del>(raw);
    }

    static auto options() {
        nghttp2_option* raw = nullptr;
        if (nghttp2_option_new(&raw) != 0) throw std::bad_alloc();
        nghttp2_option_set_no_auto_window_update(raw, 1);
        nghttp2_option_set_no_closed_streams(raw, 1);
        nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation(raw, 1);  // such values are trimmed
        nghttp2_option_set_max_send_header_block_length(raw, 2 * limits::head_bytes);
        return Handle<nghttp2_option, nghttp2_option_del>(raw);
    }
};

Http2Session::Http2Session(Stream& stream, Role role)
    : role_(role), account_(stream.account()), link_(stream, *this), send_(stream.reactor(), [this] { send(); }) {
    const bool serving = role == Role::server;
    const auto create = serving ? nghttp2_session_server_new2 : nghttp2_session_client_new2;
    nghttp2_session* raw = nullptr;
    if (create(&raw, Callbacks::table().get(), this, Callbacks::options().get()) != 0) throw std::bad_alloc();
    session_.reset(raw);
    const std::array<nghttp2_settings_entry, 3> settings{{
        serving ? nghttp2_settings_entry{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, limits::http2_streams}
                : nghttp2_settings_entry{NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, limits::short_buffer_bytes},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, limits::head_bytes},
    }};
    nghttp2_submit_settings(raw, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
    nghttp2_session_set_local_window_size(raw, NGHTTP2_FLAG_NONE, 0, connection_window);
    send_soon();
}

Http2Stream& Http2Session::add_stream(std::int32_t id) {
    return *(streams_[id] = std::make_unique<Http2Stream>(*this, id));
}

Http2Stream* Http2Session::find(std::int32_t id) {
    const auto found = streams_.find(id);
    return found == streams_.end() ? nullptr : found->second.get();
}

void Http2Session::forget(Http2Stream& stream) {
    reactor().retire(std::move(streams_.extract(stream.id()).mapped()));
    if (!streams_.empty()) return;
    if (ended_) {
        on_session_end();
    } else {
        on_no_streams();
    }
}

void Http2Session::on_frame(const nghttp2_frame& frame) {
    if (frame.hd.type == NGHTTP2_SETTINGS) on_settings();
    Http2Stream* stream = find(frame.hd.stream_id);
    if (!stream) return;
    const bool last = Callbacks::ends_stream(frame);
    if (frame.hd.type == NGHTTP2_HEADERS && !stream->has_final_head) {
        stream->received_all = last;
        if (role_ == Role::server && !last) stream->open_window();
        on_head(*stream, !last);
        stream->incoming = {};
    } else if (last && stream->incoming.is_oversize()) {
        stream->reset(NGHTTP2_ENHANCE_YOUR_CALM);
    } else if (last) {
        stream->receive_end();
    }
}

void Http2Session::on_input(std::string_view& input) {
    const auto bytes = std::exchange(input, {});
    const auto result = nghttp2_session_mem_recv(get(), byte_data(bytes), bytes.size());
    const bool flooded = nghttp2_session_get_outbound_queue_size(get()) > limits::http2_unsent_frames;
    if (result < 0 || flooded) {
        const char* why = nghttp2_strerror(flooded ? NGHTTP2_ERR_FLOODED : static_cast<int>(result));
        on_invalid_frame(nullptr, why);
        end({fmt::format("its reply is not valid HTTP/2: {}", why)});
        return;
    }
    on_activity();
    send_soon();
}

void Http2Session::on_input_end(Input how) {
    end({.cause = how == Input::failed ? link_.stream().failure() : "it closed the connection", .stale = true});
}

void Http2Session::on_output_sent() {
    if (nghttp2_session_want_write(get()) || !nghttp2_session_want_read(get())) send_soon();
}

// An origin that has stopped reading may have replies on their way still.
void Http2Session::on_output_failed() {
    if (role_ == Role::server) end({link_.stream().failure()});
}

void Http2Session::send() {
    if (ended_) return;
    while (!link_.congested()) {
        const std::uint8_t* bytes = nullptr;
        const auto size = nghttp2_session_mem_send(get(), &bytes);
        if (size < 0) end({nghttp2_strerror(static_cast<int>(size))});
        if (size <= 0) break;
        link_.write(as_text({bytes, static_cast<std::size_t>(size)}));
    }
    wake_drained_streams();
    const bool finished = !nghttp2_session_want_read(get()) && !nghttp2_session_want_write(get());
    if (finished && link_.stream().unsent() == 0) end({.cause = "it ended the HTTP/2 connection", .stale = true});
}

void Http2Session::wake_drained_streams() {
    for (const std::int32_t id : std::exchange(drained_, {})) {
        Http2Stream* stream = find(id);
        if (stream && stream->listener()) stream->listener()->on_drained();
    }
}

void Http2Session::break_streams_from(std::int32_t first, const Breakage& breakage) {
    std::vector<std::int32_t> ids;
    for (const auto& [id, stream] : streams_) {
        if (id >= first) ids.push_back(id);
    }
    for (const std::int32_t id : ids) {
        const Http2Stream* stream = find(id);
        if (stream && stream->listener()) stream->listener()->on_broken(breakage);
    }
}

void Http2Session::end(const Breakage& breakage) {
    if (std::exchange(ended_, true)) return;
    link_.stop();
    if (streams_.empty()) on_session_end();
    std::vector<Http2Stream*> open;
    open.reserve(streams_.size());
    for (const auto& [id, stream] : streams_) open.push_back(stream.get());
    for (Http2Stream* stream : open) {
        stream->on_closed({breakage.cause, breakage.status, breakage.stale && !stream->has_heard});
    }
}

}  // namespace postern::proxy
