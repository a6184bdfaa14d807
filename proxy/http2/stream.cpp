#include "proxy/http2/stream.hpp"

#include <charconv>

#include "base/error.hpp"
#include "proxy/http2/session.hpp"

namespace postern::proxy {
namespace {

template <typename Number>
Number checked_number(std::string_view digits) {  // nghttp2 has checked them
    Number number = 0;
    std::from_chars(digits.begin(), digits.end(), number);
    return number;
}

}  // namespace

void Http2FieldList::add(std::string_view name, std::string_view value) {
    const auto bytes = [](std::string_view text) {
        return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
    };
    entries_.push_back({bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE});
}

void Http2FieldList::add(const http::Fields& fields) {
    for (const http::Field field : fields) add(field.name, field.value);
}

void Http2FieldList::add_with_length(const http::Head& head) {
    add(head.fields);
    if (head.content_length) add("content-length", length_ = std::to_string(*head.content_length));
}

bool Http2Stream::Incoming::is_oversize() const {
    return bytes > limits::head_bytes || count > limits::head_fields;
}

Http2Stream::Http2Stream(Http2Session& session, std::int32_t id)
    : session_(session), id_(id), unsent_(session.account()), promised_(session.account()), head_(session.account()) {}

void Http2Stream::listen(std::unique_ptr<MessageListener> listener) {
    owned_listener_ = std::move(listener);
    listener_ = owned_listener_.get();
}

void Http2Stream::send_request(const http::RequestHead& head, std::string_view scheme) {
    Http2FieldList fields(head.fields.size());
    fields.add(":method", head.method);
    fields.add(":scheme", scheme);
    fields.add(":authority", head.authority);
    fields.add(":path", head.target);
    fields.add_with_length(head);
    if (head.accepts_trailers) fields.add("te", "trailers");
    const auto provider = body_provider();
    const int result = nghttp2_submit_request(session_.get(), nullptr, fields.data(), fields.size(),
                                              head.has_body ? &provider : nullptr, nullptr);
    if (result < 0) throw Error(nghttp2_strerror(result));
    sent_all_ = !head.has_body;
    session_.send_soon();
}

void Http2Stream::send_head(const http::ResponseHead& head) {
    if (closed_) return;
    head_.set(head.fields.text().size());
    const std::string status = std::to_string(head.status);
    Http2FieldList fields(head.fields.size());
    fields.add(":status", status);
    fields.add_with_length(head);
    if (head.status < 200) {
        nghttp2_submit_headers(session_.get(), NGHTTP2_FLAG_NONE, id_, nullptr, fields.data(), fields.size(), nullptr);
    } else {
        const auto provider = body_provider();
        nghttp2_submit_response(session_.get(), id_, fields.data(), fields.size(), head.has_body ? &provider : nullptr);
        sent_all_ = !head.has_body;
    }
    session_.send_soon();
}

void Http2Stream::send_data(std::string_view bytes) {
    if (closed_) return;
    unsent_.append(bytes);
    resume_sending();
}

void Http2Stream::send_end(const http::Fields& trailers) {
    trailers_ = trailers;
    sent_all_ = true;
    resume_sending();
}

void Http2Stream::resume_sending() {
    if (closed_) return;
    if (std::exchange(waits_for_data_, false)) nghttp2_session_resume_data(session_.get(), id_);
    session_.send_soon();
}

bool Http2Stream::congested() const {
    const bool is_full = unsent_.size() >= account()->buffer_size();
    awaits_room_ = awaits_room_ || is_full;
    return is_full;
}

const std::shared_ptr<Account>& Http2Stream::account() const {
    return session_.account();
}

bool Http2Stream::consume_unsent(std::size_t count) {
    unsent_.consume(count);
    return awaits_room_ && !congested() && std::exchange(awaits_room_, false);
}

nghttp2_data_provider Http2Stream::body_provider() {
    const auto read = [](nghttp2_session* /*session*/, std::int32_t /*id*/, std::uint8_t* /*buffer*/, std::size_t most,
                         std::uint32_t* flags, nghttp2_data_source* source, void* /*owner*/) {
        return static_cast<Http2Stream*>(source->ptr)->next_frame_size(most, *flags);
    };
    return {{.ptr = this}, read};
}

// The bytes themselves are not copied here: the session writes them straight from unsent().
ssize_t Http2Stream::next_frame_size(std::size_t most, std::uint32_t& flags) {
    if (unsent_.empty() && !sent_all_) {
        waits_for_data_ = true;
        return NGHTTP2_ERR_DEFERRED;
    }
    flags |= NGHTTP2_DATA_FLAG_NO_COPY;
    if (sent_all_ && unsent_.size() <= most) {
        flags |= NGHTTP2_DATA_FLAG_EOF;
        if (!trailers_.empty()) {
            flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
            Http2FieldList fields(trailers_.size());
            fields.add(trailers_);
            nghttp2_submit_trailer(session_.get(), id_, fields.data(), fields.size());
        }
    }
    return static_cast<ssize_t>(std::min(most, unsent_.size()));
}

void Http2Stream::pause(bool paused) {
    paused_ = paused;
    if (!paused && unacknowledged_ > 0 && !closed_) {
        nghttp2_session_consume_stream(session_.get(), id_, std::exchange(unacknowledged_, 0));
        session_.send_soon();
    }
    note_promise();
}

void Http2Stream::release() {
    listener_ = nullptr;
    session_.reactor().retire(std::move(owned_listener_));
    pause(false);
    const bool serving = nghttp2_session_check_server_session(session_.get()) != 0;
    if (serving ? !sent_all_ : !(sent_all_ && received_all)) reset(serving ? NGHTTP2_INTERNAL_ERROR : NGHTTP2_CANCEL);
    forget_if_finished();
}

void Http2Stream::reset(std::uint32_t code) {
    if (closed_) return;
    nghttp2_submit_rst_stream(session_.get(), NGHTTP2_FLAG_NONE, id_, code);
    session_.send_soon();
}

void Http2Stream::receive_field(std::string_view name, std::string_view value) {
    incoming.bytes += name.size() + value.size();
    ++incoming.count;
    if (incoming.is_oversize()) return;
    if (name == ":method") {
        incoming.method = value;
    } else if (name == ":path") {
        incoming.path = value;
    } else if (name == ":authority") {
        incoming.authority = value;
    } else if (name == ":status") {
        incoming.status = checked_number<int>(value);
    } else if (name == "host") {
        incoming.host = value;
    } else if (name == "content-length") {
        incoming.head.content_length = checked_number<std::uint64_t>(value);
    } else if (name == "te") {
        incoming.accepts_trailers = true;
    } else if (!name.starts_with(':')) {
        incoming.head.fields.add(name, value);
    }
}

void Http2Stream::receive_data(std::string_view bytes) {
    if (listener_) {
        listener_->on_data(bytes);
    } else {
        discarded_ += bytes.size();
    }
    if (last_frame_sent_ && discarded_ > limits::http2_discarded_bytes) {
        // RFC 9113, 8.1, allows this as soon as the reply has ended, but curl then loses the reply.
        reset(NGHTTP2_NO_ERROR);
    }
    unacknowledged_ += bytes.size();
    pause(paused_);
    passed_on_ = paused_ ? 0 : passed_on_ + bytes.size();
    if (passed_on_ >= window_) widen_window();
}

void Http2Stream::open_window() {
    if (account()->allows(Allowance::early_windows, limits::http2_first_window)) set_window(limits::http2_first_window);
}

// A window is what a stalled reader makes postern keep, so only a stream that keeps flowing earns a larger one, which
// a distant origin needs to fill the line.
void Http2Stream::widen_window() {
    passed_on_ = 0;
    const std::size_t from_spare = window_ < limits::http2_first_window ? 0 : window_;
    if (closed_ || window_ >= limits::http2_largest_window || session_.spare_window < from_spare) return;
    if (!account()->allows(Allowance::full_buffers, window_)) return;
    session_.spare_window -= from_spare;
    set_window(2 * window_);
}

void Http2Stream::set_window(std::size_t size) {
    window_ = size;
    nghttp2_session_set_local_window_size(session_.get(), NGHTTP2_FLAG_NONE, id_, static_cast<std::int32_t>(window_));
    note_promise();
}

// A window cannot be taken back, so what the peer may still send counts as memory in use.
void Http2Stream::note_promise() {
    const std::size_t covered = limits::short_buffer_bytes + unacknowledged_;
    promised_.set(closed_ ? 0 : window_ - std::min(window_, covered));
}

void Http2Stream::receive_end() {
    if (std::exchange(received_all, true) || !listener_) return;
    listener_->on_end(incoming.head.fields);
}

void Http2Stream::on_closed(const Breakage& breakage) {
    if (std::exchange(closed_, true)) return;
    unsent_.clear();
    note_promise();
    // After a whole exchange, the listener may still be passing the reply on.
    if (listener_ && !(received_all && last_frame_sent_)) {
        listener_->on_broken(breakage);
    } else {
        forget_if_finished();
    }
}

void Http2Stream::forget_if_finished() {
    if (!closed_ || listener_) return;
    session_.spare_window += window_ - std::min(window_, limits::http2_first_window);
    session_.forget(*this);
}

}  // namespace postern::proxy
