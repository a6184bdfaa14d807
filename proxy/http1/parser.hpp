#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "proxy/http/message.hpp"

namespace postern::proxy {

enum class Parsed : std::uint8_t { nothing, head, data, end };

// Beast's parser, with the checks on framing and size that it leaves out. For RequestHead and ResponseHead.
template <typename MessageHead>
class Http1Parser {
public:
    Http1Parser();
    ~Http1Parser();

    // For the next message.
    void reset();

    // Before the first byte of a reply to HEAD or CONNECT.
    void expect_no_body();

    // Takes bytes off the front of `input`; what it leaves must be given again. No `end` follows a head without a body.
    // Throws Refusal: a block for a request, a failure for a reply.
    Parsed next(std::string_view& input);

    MessageHead& head();
    std::string_view data() const;
    http::Fields& trailers();

    bool has_begun() const;
    bool is_http_1_0() const;
    bool keeps_alive() const;
    // For how long the peer said that it keeps an idle connection.
    std::optional<std::chrono::seconds> keep_alive_time() const;
    bool ends_at_close() const;

private:
    class Message;
    struct State;

    Parsed feed(std::string_view& input);
    Parsed feed_mended(std::string_view part, const auto& mend);
    std::optional<std::string_view> take_whole(std::string_view& input, const auto& measure);
    void read_reply_head(std::string_view head);
    bool takes_unmended(std::string_view head);

    std::unique_ptr<State> state_;
};

}  // namespace postern::proxy
