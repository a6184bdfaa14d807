#include "proxy/http1/parser.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <fmt/core.h>

#include <charconv>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "proxy/http1/mending.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::proxy {
namespace {

namespace beast_http = boost::beast::http;
using BeastText = boost::beast::string_view;
using BeastError = boost::beast::error_code;

template <typename MessageHead>
constexpr bool is_request = std::is_same_v<MessageHead, http::RequestHead>;

template <typename MessageHead>
[[noreturn]] void reject_message(std::string_view why, int status = 400) {
    if (is_request<MessageHead>)
        throw Refusal::malformed(fmt::format("the request is not valid HTTP: {}", why), status);
    throw Refusal::failure(fmt::format("its reply is not valid HTTP: {}", why));
}

template <typename MessageHead>
[[noreturn]] void reject_oversize() {
    reject_message<MessageHead>(
        fmt::format("a head may have {} bytes and {} fields at most", limits::head_bytes, limits::head_fields), 431);
}

}  // namespace

// Parses one message into the state's head, which keeps its memory from message to message.
template <typename MessageHead>
class Http1Parser<MessageHead>::Message final : public beast_http::basic_parser<is_request<MessageHead>> {
public:
    Message(MessageHead& into, http::Fields& trailers) : head_(into), trailers_(trailers) {
        this->header_limit(limits::head_bytes);
        this->body_limit(boost::none);
    }

    std::string_view data;
    std::size_t framing_bytes = 0;  // since the last byte of data: Beast's own limit starts anew with each read
    std::uint64_t chunk_left = 0;
    bool http_1_0 = false;
    std::optional<std::chrono::seconds> keep_alive_time;

private:
    void on_request_impl(beast_http::verb /*known*/, BeastText method, BeastText target, int version,
                         BeastError& /*error*/) override {
        http_1_0 = version == 10;
        if constexpr (is_request<MessageHead>) {
            head_.method = method;
            head_.target = target;
        }
    }

    void on_response_impl(int status, BeastText reason, int version, BeastError& /*error*/) override {
        http_1_0 = version == 10;
        if (status < 100) reject_message<MessageHead>("bad status");
        if constexpr (!is_request<MessageHead>) {
            head_.status = status;
            head_.reason = reason;
        }
    }

    void on_field_impl(beast_http::field known, BeastText name, BeastText value, BeastError& /*error*/) override {
        using beast_http::field;
        if (++field_count_ > limits::head_fields) reject_oversize<MessageHead>();
        const bool in_head = !this->is_header_done();
        switch (known) {
            case field::host:
                if (in_head) note_host(value);
                break;
            case field::transfer_encoding:
                if (in_head) note_coding(value);
                break;
            case field::connection:
            case field::proxy_connection:
                if (in_head) note_connection_options(value);
                break;
            case field::upgrade:
                if (in_head) head_.upgrade = value;
                break;
            case field::te:
                if constexpr (is_request<MessageHead>) head_.accepts_trailers = value.contains("trailers");
                break;
            case field::content_length:
                has_length_ = true;
                break;
            case field::keep_alive:
                note_keep_alive(value);
                break;
            case field::proxy_authenticate:
                if constexpr (!is_request<MessageHead>) head_.proxy_challenges.append(value).append(",");
                break;
            default:
                (in_head ? head_.fields : trailers_).add(name, value);
        }
    }

    // Newer versions of Beast have this call for trailers, and older ones have nothing to override.
    void on_trailer_field_impl(beast_http::field known, BeastText name, BeastText value, BeastError& error) {
        on_field_impl(known, name, value, error);
    }

    // RFC 9112, 3.2.
    void note_host(std::string_view value) {
        if constexpr (is_request<MessageHead>) {
            if (std::exchange(has_host_, true)) reject_message<MessageHead>("it has two Host fields");
            head_.authority = value;
        }
    }

    // RFC 9112, 6.1.
    void note_coding(std::string_view value) {
        if (http_1_0) reject_message<MessageHead>("HTTP/1.0 has no Transfer-Encoding");
        if (!equals_ignoring_case(value, "chunked") || std::exchange(has_coding_, true)) {
            reject_message<MessageHead>("the only Transfer-Encoding understood is chunked", 501);
        }
    }

    void note_connection_options(std::string_view value) {
        for (const auto option : beast_http::token_list(value)) {
            if (equals_ignoring_case(option, "keep-alive") || equals_ignoring_case(option, "close")) continue;
            if (++field_count_ > limits::head_fields) reject_oversize<MessageHead>();
            hop_fields_.emplace_back(option);
        }
    }

    // RFC 2068, 19.7.1.1, as in `timeout=5, max=100`.
    void note_keep_alive(std::string_view value) {
        constexpr std::string_view name = "timeout=";
        const auto at = value.find(name);
        if (at == std::string_view::npos) return;
        std::uint16_t seconds = 0;
        if (std::from_chars(value.begin() + at + name.size(), value.end(), seconds).ec == std::errc()) {
            keep_alive_time.emplace(seconds);
        }
    }

    void on_header_impl(BeastError& /*error*/) override {
        if (has_length_ && has_coding_) reject_message<MessageHead>("it has Content-Length and Transfer-Encoding");
        for (const auto& name : hop_fields_) head_.fields.remove(name);  // RFC 9110, 7.6.1
        if (!this->upgrade() || http_1_0) head_.upgrade.clear();
        if constexpr (is_request<MessageHead>) {
            // Many tools leave it out of CONNECT, where the target says the same.
            if (!has_host_ && !http_1_0 && head_.method != "CONNECT")
                reject_message<MessageHead>("it has no Host field");
        }
        if (const auto length = this->content_length()) head_.content_length = *length;
        head_.has_body = !this->is_done();
    }

    std::size_t on_body_impl(BeastText body, BeastError& /*error*/) override {
        data = body;
        return body.size();
    }

    void on_chunk_header_impl(std::uint64_t size, BeastText /*extensions*/, BeastError& /*error*/) override {
        chunk_left = size;
    }

    std::size_t on_chunk_body_impl(std::uint64_t /*left*/, BeastText body, BeastError& error) override {
        chunk_left -= body.size();
        return on_body_impl(body, error);
    }

    void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, BeastError& /*error*/) override {}
    void on_finish_impl(BeastError& /*error*/) override {}

    MessageHead& head_;
    http::Fields& trailers_;
    std::vector<std::string> hop_fields_;
    std::size_t field_count_ = 0;
    bool has_host_ = false;
    bool has_length_ = false;
    bool has_coding_ = false;
};

template <typename MessageHead>
struct Http1Parser<MessageHead>::State {
    MessageHead head;
    http::Fields trailers;
    std::optional<Message> message;
    std::string mended;
    std::size_t searched = 0;
};

template <typename MessageHead>
Http1Parser<MessageHead>::Http1Parser() : state_(std::make_unique<State>()) {
    reset();
}

template <typename MessageHead>
Http1Parser<MessageHead>::~Http1Parser() = default;

template <typename MessageHead>
void Http1Parser<MessageHead>::reset() {
    http::Fields fields = std::move(state_->head.fields);
    fields.clear();
    state_->head = {};
    state_->head.fields = std::move(fields);
    state_->trailers.clear();
    state_->message.emplace(state_->head, state_->trailers);
}

template <typename MessageHead>
void Http1Parser<MessageHead>::expect_no_body() {
    state_->message->skip(true);
}

template <typename MessageHead>
Parsed Http1Parser<MessageHead>::next(std::string_view& input) {
    const Message& message = *state_->message;
    if (is_request<MessageHead> || message.is_done()) return feed(input);
    if (!message.is_header_done()) {
        constexpr std::string_view start = "HTTP/1.";
        if (!start.starts_with(input.substr(0, start.size())))
            reject_message<MessageHead>("it does not start with HTTP/1");
        const auto head = take_whole(input, head_size);
        if (head) read_reply_head(*head);
        return head ? Parsed::head : Parsed::nothing;
    }
    if (message.chunked() && message.chunk_left == 0) {
        const auto chunk_head = take_whole(input, chunk_head_size);
        if (!chunk_head) return Parsed::nothing;
        feed_mended(*chunk_head, mend_chunk_head);
        if (message.chunk_left == 0 && !message.is_done()) reject_message<MessageHead>("bad chunk");
    }
    return feed(input);
}

// Gives nothing until the whole of that part has come.
template <typename MessageHead>
std::optional<std::string_view> Http1Parser<MessageHead>::take_whole(std::string_view& input, const auto& measure) {
    const std::optional<std::size_t> size = measure(input, std::exchange(state_->searched, input.size()));
    if (size.value_or(input.size()) > limits::head_bytes) reject_oversize<MessageHead>();
    if (!size) return std::nullopt;
    state_->searched = 0;
    return std::exchange(input, input.substr(*size)).substr(0, *size);
}

// Mending costs as much as parsing, and few heads need it.
template <typename MessageHead>
void Http1Parser<MessageHead>::read_reply_head(std::string_view head) {
    if (takes_unmended(head)) return;
    const bool has_no_body = state_->message->skip();
    reset();
    if (has_no_body) expect_no_body();
    if (feed_mended(head, mend_reply_head) != Parsed::head) reject_message<MessageHead>("its head cannot be read");
}

template <typename MessageHead>
bool Http1Parser<MessageHead>::takes_unmended(std::string_view head) try {
    return feed(head) == Parsed::head && head.empty();
} catch (const Refusal&) {
    return false;
}

template <typename MessageHead>
Parsed Http1Parser<MessageHead>::feed_mended(std::string_view part, const auto& mend) {
    mend(part, state_->mended);
    std::string_view mended = state_->mended;
    return feed(mended);
}

template <typename MessageHead>
Parsed Http1Parser<MessageHead>::feed(std::string_view& input) {
    Message& message = *state_->message;
    // RFC 9112, 2.2: some clients send an empty line after a body.
    if (is_request<MessageHead> && !message.got_some()) {
        while (input.starts_with("\r\n")) input.remove_prefix(2);
        if (input == "\r") return Parsed::nothing;
        if (input.starts_with("\x16\x03")) reject_message<MessageHead>("it is TLS, sent to the proxy with no CONNECT");
    }
    while (!message.is_done()) {
        if (input.empty()) return Parsed::nothing;
        const bool had_head = message.is_header_done();
        message.data = {};
        BeastError error;
        const std::size_t taken = message.put(boost::asio::const_buffer(input.data(), input.size()), error);
        input.remove_prefix(taken);
        if (!message.data.empty()) {
            message.framing_bytes = 0;
            return Parsed::data;
        }
        const bool starved = error == beast_http::error::need_more;
        message.framing_bytes += taken;
        if (message.framing_bytes + (starved ? input.size() : 0) > limits::head_bytes ||
            error == beast_http::error::header_limit) {
            reject_oversize<MessageHead>();
        }
        if (starved) return Parsed::nothing;
        if (error) reject_message<MessageHead>(error.message());
        if (!had_head && message.is_header_done()) {
            message.framing_bytes = 0;
            return Parsed::head;
        }
    }
    return Parsed::end;
}

template <typename MessageHead>
MessageHead& Http1Parser<MessageHead>::head() {
    return state_->head;
}

template <typename MessageHead>
std::string_view Http1Parser<MessageHead>::data() const {
    return state_->message->data;
}

template <typename MessageHead>
http::Fields& Http1Parser<MessageHead>::trailers() {
    return state_->trailers;
}

template <typename MessageHead>
bool Http1Parser<MessageHead>::has_begun() const {
    return state_->message->got_some();
}

template <typename MessageHead>
bool Http1Parser<MessageHead>::is_http_1_0() const {
    return state_->message->http_1_0;
}

template <typename MessageHead>
bool Http1Parser<MessageHead>::keeps_alive() const {
    return state_->message->is_header_done() && state_->message->keep_alive();
}

template <typename MessageHead>
std::optional<std::chrono::seconds> Http1Parser<MessageHead>::keep_alive_time() const {
    return state_->message->keep_alive_time;
}

template <typename MessageHead>
bool Http1Parser<MessageHead>::ends_at_close() const {
    return state_->message->is_header_done() && state_->message->need_eof();
}

template class Http1Parser<http::RequestHead>;
template class Http1Parser<http::ResponseHead>;

}  // namespace postern::proxy
