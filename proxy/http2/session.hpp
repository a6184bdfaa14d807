#pragma once

#include <nghttp2/nghttp2.h>

#include <unordered_map>

#include "base/handle.hpp"
#include "base/limits.hpp"
#include "proxy/http2/stream.hpp"
#include "proxy/io/link.hpp"

namespace postern::proxy {

// What the two ends of an HTTP/2 connection have in common: nghttp2, the streams, and flow control.
class Http2Session : Link::Owner {
public:
    enum class Role : std::uint8_t { server, client };

    Http2Session(Stream& stream, Role role);

    nghttp2_session* get() const { return session_.get(); }
    Reactor& reactor() { return link_.stream().reactor(); }

    const std::shared_ptr<Account>& account() const { return account_; }

    // Frames leave once every connection that is ready has had its turn, so that many share one write.
    void send_soon() { send_.after_ready_events(); }

    void forget(Http2Stream& stream);

    std::size_t spare_window = limits::http2_spare_window;  // what its streams' windows may still grow by

protected:
    Http2Stream& add_stream(std::int32_t id);
    std::size_t stream_count() const { return streams_.size(); }

    // Breaks every stream. on_session_end() follows once the last has been released.
    void end(const Breakage& breakage);
    void break_streams_from(std::int32_t first, const Breakage& breakage);
    bool has_ended() const { return ended_; }

    // A complete head: in the stream's `incoming`.
    virtual void on_head(Http2Stream& stream, bool has_body) = 0;
    virtual void on_invalid_frame(Http2Stream* stream, std::string_view why) = 0;
    virtual void on_settings() {}
    virtual void on_no_streams() = 0;
    virtual void on_activity() {}
    virtual void on_session_end() = 0;

private:
    struct Callbacks;

    void on_input(std::string_view& input) override;
    void on_input_end(Input how) override;
    void on_output_sent() override;
    void on_output_failed() override;

    Http2Stream* find(std::int32_t id);
    void on_frame(const nghttp2_frame& frame);
    void send();
    void wake_drained_streams();

    Role role_;
    std::shared_ptr<Account> account_;
    Link link_;
    Deferred send_;
    Handle<nghttp2_session, nghttp2_session_del> session_;
    std::unordered_map<std::int32_t, std::unique_ptr<Http2Stream>> streams_;
    std::vector<std::int32_t> drained_;
    bool ended_ = false;
};

}  // namespace postern::proxy
