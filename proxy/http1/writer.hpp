#pragma once

#include <cstdint>
#include <string>

#include "proxy/http/message.hpp"
#include "proxy/io/link.hpp"
#include "proxy/route/routing.hpp"

namespace postern::proxy {

// Heads and chunks are always written afresh, so the peer cannot read the framing differently than postern did.
enum class Framing : std::uint8_t { none, length, chunked, until_close };

// A proxy that is sent whole URLs. They name the destination that was judged, whatever the client's Host field says.
struct Forwarder {
    Forwarder(const ParentProxy& parent, const policy::Destination& destination);

    std::string authority;
    std::string authorization;  // may be empty
};

// These append to `text`.
void format_request_head(std::string& text, const http::RequestHead& head, Framing framing, const Forwarder* forwarder);
void format_reply_head(std::string& text, const http::ResponseHead& head, Framing framing, std::string_view connection);

class BodyWriter {
public:
    explicit BodyWriter(Link& link) : link_(link) {}

    void begin(Framing framing, std::uint64_t length = 0);

    // These throw Error if the body is not of the length that was announced.
    void write(std::string_view bytes);
    void end(const http::Fields& trailers);

    Framing framing() const { return framing_; }

private:
    Link& link_;
    Framing framing_ = Framing::none;
    std::uint64_t left_ = 0;
};

}  // namespace postern::proxy
