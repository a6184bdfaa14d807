#include "proxy/masking/reply/grpc_mask.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "proxy/masking/reply/compressed_mask.hpp"
#include "proxy/masking/reply/content_codings.hpp"

namespace postern::masking {
namespace {

constexpr std::size_t message_prefix_bytes = 5;
constexpr int compressed_flag = 0x01;
constexpr int known_flags = 0x83;  // and the trailers of gRPC-Web and of Connect

}  // namespace

std::string_view GrpcMask::next(std::string_view& input) {
    output_.clear();
    has_more_ = false;
    while (output_.size() < limits::mask_piece_bytes) {
        if (compressed_ && prefix_.size() == message_prefix_bytes) {
            take_compressed(input);
            break;
        }
        if (input.empty()) break;
        if (is_framed_ && prefix_.empty()) start_message(input.front());
        const bool is_prefix = is_framed_ && prefix_.size() < message_prefix_bytes;
        std::uint64_t count = limits::mask_piece_bytes;
        if (is_framed_) count = is_prefix ? message_prefix_bytes - prefix_.size() : std::min(count, message_left_);
        const std::string_view bytes = input.substr(0, count);
        input.remove_prefix(bytes.size());
        if (!compressed_) filter_into(output_, mask_, bytes);
        if (!is_framed_) continue;

        if (is_prefix) {
            prefix_ += bytes;
            message_left_ = read_big_endian(std::string_view(prefix_).substr(1));
        } else {
            message_left_ -= bytes.size();
        }
        if (prefix_.size() == message_prefix_bytes && message_left_ == 0) end_message();
    }
    return output_;
}

std::size_t GrpcMask::memory() const {
    return mask_.memory() + (compressed_ ? compressed_->memory() : 0) + message_.size() + output_.capacity();
}

std::string_view GrpcMask::finish() {
    if (compressed_) throw Error("the reply ends inside a compressed gRPC message");
    return mask_.finish();
}

void GrpcMask::start_message(char flags) {
    is_framed_ = (static_cast<unsigned char>(flags) & ~known_flags) == 0;
    if (!is_framed_ || (flags & compressed_flag) == 0) return;
    if (auto coding = make_coding(coding_)) {
        compressed_ =
            std::make_unique<CompressedMask>(mask_, std::move(coding), CompressedMask::Situation{true, false});
    }
}

// One step of the decoder's, so that its work stays bounded.
void GrpcMask::take_compressed(std::string_view& input) {
    std::string_view bytes = input.substr(0, message_left_);
    const std::size_t offered = bytes.size();
    const std::string_view piece = compressed_->next(bytes);
    input.remove_prefix(offered - bytes.size());
    message_left_ -= offered - bytes.size();
    message_ += piece;
    if (message_.size() > limits::compressed_message_bytes) {
        throw Error(fmt::format("a compressed gRPC message cannot be checked for secrets: it is over {} bytes",
                                limits::compressed_message_bytes));
    }
    has_more_ = !piece.empty() || compressed_->has_more();
    if (!has_more_ && message_left_ == 0) end_message();
}

void GrpcMask::end_message() {
    if (compressed_) {
        finish_into(message_, *compressed_);
        compressed_.reset();
        output_ += prefix_.front();
        append_big_endian(output_, message_.size(), 4);
        output_ += std::exchange(message_, {});
    } else {
        finish_into(output_, mask_);
    }
    prefix_.clear();
}

}  // namespace postern::masking
