#pragma once

#include <cstdint>
#include <string>

#include "proxy/masking/vault/value_mask.hpp"

namespace postern::masking {

// Masks the origin's side of a WebSocket connection (RFC 6455), each message as one text.
//
// Bytes kept back at the end of a fragment go out with the next one, so a ping between the two is not delayed. An
// intermediary may move the bounds of fragments where no extension is in use (section 5.4).
class WebSocketMask final : public http::BodyFilter {
public:
    explicit WebSocketMask(const ValueMask& mask) : message_mask_(mask), control_mask_(mask) {}

    std::string_view next(std::string_view& input) override;
    std::string_view finish() override { return {}; }  // all that can be left is part of a frame that was cut
    std::size_t memory() const override { return message_mask_.memory() + payload_.capacity() + output_.capacity(); }

private:
    bool read_header(std::string_view& input);
    void start_frame();
    void take_payload(std::string_view payload);
    void write_header(unsigned char first_byte, std::uint64_t length);

    bool is_control() const { return (header_[0] & 0x08) != 0; }
    bool is_final() const { return (header_[0] & 0x80) != 0; }

    ValueMask message_mask_;
    ValueMask control_mask_;
    std::string header_;
    bool in_payload_ = false;
    std::uint64_t payload_left_ = 0;
    unsigned char opcode_ = 0;  // for the next data frame written
    std::string payload_;       // of a control frame, or of a fragment about to be written
    std::string output_;
};

}  // namespace postern::masking
