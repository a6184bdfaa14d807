#include "proxy/masking/reply/websocket_mask.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "proxy/masking/reply/coding.hpp"

namespace postern::masking {
namespace {

constexpr unsigned longest_short_frame = 125;
constexpr unsigned two_byte_length = 126;
constexpr unsigned eight_byte_length = 127;

std::size_t frame_header_size(std::string_view header) {
    const unsigned length = header.size() < 2 ? 0 : header[1] & 0x7f;
    if (length == eight_byte_length) return 10;
    return length == two_byte_length ? 4 : 2;
}

}  // namespace

std::string_view WebSocketMask::next(std::string_view& input) {
    output_.clear();
    while (!input.empty() && output_.size() < limits::mask_piece_bytes) {
        if (!in_payload_) {
            if (!read_header(input)) break;
            start_frame();
        }
        const auto payload = input.substr(0, std::min<std::uint64_t>(payload_left_, limits::mask_piece_bytes));
        input.remove_prefix(payload.size());
        payload_left_ -= payload.size();
        take_payload(payload);
        in_payload_ = payload_left_ > 0;
        if (!in_payload_) header_.clear();
    }
    return output_;
}

bool WebSocketMask::read_header(std::string_view& input) {
    while (!input.empty() && header_.size() < frame_header_size(header_)) {
        header_ += input.front();
        input.remove_prefix(1);
    }
    return header_.size() == frame_header_size(header_);
}

void WebSocketMask::start_frame() {
    payload_left_ = header_.size() == 2 ? header_[1] & 0x7f : read_big_endian(std::string_view(header_).substr(2));
    const bool is_transformed = (header_[0] & 0x70) != 0 || (header_[1] & 0x80) != 0;  // sections 5.1 and 5.2
    const bool is_too_long = payload_left_ >> 63 != 0 || (is_control() && payload_left_ > longest_short_frame);
    if (is_transformed || is_too_long) {
        throw Error("a WebSocket frame cannot be checked for secrets: it is compressed, masked or malformed");
    }
    if (is_control()) return;
    if (const int opcode = header_[0] & 0x0f; opcode != 0) opcode_ = static_cast<unsigned char>(opcode);
    if (is_final()) write_header(0x80 | std::exchange(opcode_, 0), message_mask_.pending_bytes() + payload_left_);
}

void WebSocketMask::take_payload(std::string_view payload) {
    if (is_control()) {
        payload_ += payload;
        if (payload_left_ > 0) return;
        write_header(header_[0], payload_.size());
        output_ += control_mask_.replace_in(payload_);
    } else if (is_final()) {
        filter_into(output_, message_mask_, payload);
        if (payload_left_ == 0) finish_into(output_, message_mask_);
    } else {
        filter_into(payload_, message_mask_, payload);
        if (payload_.empty() && payload_left_ > 0) return;
        write_header(std::exchange(opcode_, 0), payload_.size());
        output_ += payload_;
    }
    payload_.clear();
}

void WebSocketMask::write_header(unsigned char first_byte, std::uint64_t length) {
    output_ += static_cast<char>(first_byte);
    if (length <= longest_short_frame) {
        append_big_endian(output_, length, 1);
        return;
    }
    output_ += static_cast<char>(length <= 0xffff ? two_byte_length : eight_byte_length);
    append_big_endian(output_, length, length <= 0xffff ? 2 : 8);
}

}  // namespace postern::masking
