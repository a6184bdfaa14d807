#pragma once

#include <nghttp2/nghttp2.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/limits.hpp"
#include "proxy/io/byte_queue.hpp"
#include "proxy/io/http_stream.hpp"

namespace postern::proxy {

class Http2Session;

// The fields of one HEADERS frame, for nghttp2, which copies them and puts the names in lower case.
class Http2FieldList {
public:
    explicit Http2FieldList(std::size_t expected) { entries_.reserve(expected + 6); }

    void add(std::string_view name, std::string_view value);
    void add(const http::Fields& fields);
    void add_with_length(const http::Head& head);

    const nghttp2_nv* data() const { return entries_.data(); }
    std::size_t size() const { return entries_.size(); }

private:
    std::vector<nghttp2_nv> entries_;
    std::string length_;
};

// One stream, on either side. It lives until nghttp2 has closed it and its listener has released it.
class Http2Stream final : public ClientStream {
public:
    Http2Stream(Http2Session& session, std::int32_t id);

    void listen(MessageListener& listener) { listener_ = &listener; }
    void listen(std::unique_ptr<MessageListener> listener);
    MessageListener* listener() const { return listener_; }
    std::int32_t id() const { return id_; }

    void send_head(const http::ResponseHead& head) override;
    void send_data(std::string_view bytes) override;
    void send_end(const http::Fields& trailers) override;
    bool congested() const override;
    const std::shared_ptr<Account>& account() const override;
    void pause(bool paused) override;
    void release() override;

    void send_request(const http::RequestHead& head, std::string_view scheme);

    // Calls from the session.
    void open_window();
    void receive_field(std::string_view name, std::string_view value);
    void receive_data(std::string_view bytes);
    void receive_end();
    void on_last_frame_sent() { last_frame_sent_ = true; }
    void on_closed(const Breakage& breakage);
    void reset(std::uint32_t code);
    std::string_view unsent() const { return unsent_.view(); }
    [[nodiscard]] bool consume_unsent(std::size_t count);  // true if that ended its congestion

    // What has come of a head or of trailers. A new HEADERS frame starts it afresh.
    struct Incoming {
        http::Head head;
        std::string method, path, authority, host;
        int status = 0;
        bool accepts_trailers = false;
        std::size_t bytes = 0;
        std::size_t count = 0;

        bool is_oversize() const;
    };
    Incoming incoming;
    bool has_final_head = false;
    bool is_head_request = false;
    bool has_heard = false;
    bool received_all = false;

private:
    nghttp2_data_provider body_provider();
    ssize_t next_frame_size(std::size_t most, std::uint32_t& flags);
    void resume_sending();
    void widen_window();
    void set_window(std::size_t size);
    void note_promise();
    void forget_if_finished();

    Http2Session& session_;
    std::int32_t id_;
    MessageListener* listener_ = nullptr;
    std::unique_ptr<MessageListener> owned_listener_;
    ByteQueue unsent_;
    Charge promised_;
    Charge head_;  // nghttp2's copy of it
    http::Fields trailers_;
    std::size_t unacknowledged_ = 0;  // received while paused: the peer's window stays closed by this much
    std::size_t window_ = limits::short_buffer_bytes;
    std::size_t passed_on_ = 0;         // since the last pause or widening
    std::size_t discarded_ = 0;         // of a request that has been answered
    mutable bool awaits_room_ = false;  // its listener has been told that it is congested
    bool paused_ = false;
    bool waits_for_data_ = false;
    bool sent_all_ = false;
    bool last_frame_sent_ = false;
    bool closed_ = false;
};

}  // namespace postern::proxy
