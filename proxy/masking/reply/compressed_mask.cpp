#include "proxy/masking/reply/compressed_mask.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace postern::masking {

CompressedMask::CompressedMask(ValueMask mask, std::unique_ptr<Coding> coding, Situation situation)
    : mask_(std::move(mask)), coding_(std::move(coding)), situation_(situation) {}

std::string_view CompressedMask::next(std::string_view& input) {
    // A few bytes may decode to gigabytes, or to nothing in thousands of blocks.
    constexpr int most_steps = 64;
    const std::uint64_t enough = decoded_ + limits::decoded_step_bytes;
    output_.clear();
    has_more_ = true;
    try {
        for (int steps = 0; has_more_ && steps < most_steps && decoded_ < enough; ++steps) {
            has_more_ = advance(input);
            if (output_.size() >= limits::mask_piece_bytes) break;
        }
    } catch (const Error& error) {
        throw Error(fmt::format("the reply cannot be checked for secrets: {}", error.what()));
    }
    return output_;
}

std::string_view CompressedMask::finish() {
    output_.clear();
    if (!std::exchange(input_ended_, true)) {
        keep(mask_.finish());
        // The end of a cut stream may hold more than could be decoded and checked.
        const bool passed_all =
            mode_ != Mode::taken_over && (coding_->is_complete() ? pass_on(read_ - passed_) : passed_ == wire_.size());
        if (!passed_all) take_over();
    }
    if (mode_ != Mode::taken_over) return output_;
    while (output_.size() < limits::mask_piece_bytes && !kept_.empty()) write_kept();
    if (kept_.empty() && coding_->is_complete() && !std::exchange(output_ended_, true)) coding_->end(output_);
    return output_;
}

// A window takes memory only as it fills.
std::size_t CompressedMask::memory() const {
    const std::size_t window = std::min<std::uint64_t>(decoded_, coding_->window_size());
    return sizeof *this + window + mask_.memory() + wire_.capacity() + kept_bytes_ + output_.capacity();
}

// Returns false if nothing can be done without more input.
bool CompressedMask::advance(std::string_view& input) {
    if (mode_ == Mode::taken_over && !kept_.empty()) {
        write_kept();
    } else if (!needs_input_) {
        decode_step();
    } else if (!input.empty()) {
        const std::size_t used = mode_ == Mode::taken_over ? read_ : passed_;
        const std::string_view piece = input.substr(0, limits::mask_piece_bytes);
        wire_.erase(0, used).append(piece);
        input.remove_prefix(piece.size());
        read_ -= used;
        passed_ = 0;
        needs_input_ = false;
    } else {
        if (!would_stall()) return false;
        take_over();
    }
    return true;
}

// The origin has paused with text that the client could read, but that cannot be passed on in the origin's bytes: the
// coding has no seams, or the flushed block ends in what may be the start of a value.
bool CompressedMask::would_stall() const {
    return mode_ == Mode::passing && situation_.may_be_live && !kept_.empty() && !coding_->is_complete() &&
           (is_flushed_ || !coding_->has_seams());
}

void CompressedMask::decode_step() {
    const Coding::Step step = coding_->decode(std::string_view(wire_).substr(read_), plain_);
    read_ += step.read;
    decoded_ += step.written;
    needs_input_ = step.needs_input();
    if (!needs_input_) is_flushed_ = step.at_seam && !step.seam_in_byte;
    for (std::string_view plain(plain_.data(), step.written); !plain.empty();) keep(mask_.next(plain));
    if (mode_ == Mode::taken_over) return;

    if (mask_.pending_bytes() == 0) {
        if (step.at_seam) reach_seam(step.seam_in_byte);
        if (mode_ == Mode::past_seam && needs_input_ && !pass_on(read_ - passed_)) take_over();
    }
    stay_within_limit();
}

void CompressedMask::keep(std::string_view masked) {
    if (mask_.has_replaced()) take_over();
    if (masked.empty() || mode_ == Mode::past_seam) return;
    if (kept_.empty() || kept_.back().size() >= plain_.size() / 2) kept_.emplace_back();
    kept_.back() += masked;
    kept_bytes_ += masked.size();
}

void CompressedMask::reach_seam(bool in_byte) {
    const std::size_t shared_bytes = in_byte ? 1 : 0;
    if (read_ - passed_ < shared_bytes) return;
    if (!pass_on(read_ - passed_ - shared_bytes)) {
        take_over();
        return;
    }
    coding_->mark_seam();
    mode_ = Mode::passing;
    kept_.clear();
    kept_bytes_ = 0;
}

void CompressedMask::stay_within_limit() {
    if (mode_ == Mode::taken_over || read_ - passed_ + kept_bytes_ <= limits::compressed_hold_bytes) return;
    if (mode_ == Mode::passing && situation_.client_decodes) {
        take_over();
        return;
    }
    if (read_ - passed_ > 2 * limits::compressed_hold_bytes) throw Error("too much of it could be the start of one");
    mode_ = Mode::past_seam;
    kept_.clear();
    kept_bytes_ = 0;
}

// Fails if a real value stands in the compressed bytes themselves, as it could in gzip's field for a file name.
bool CompressedMask::pass_on(std::size_t count) {
    const std::string_view bytes = std::string_view(wire_).substr(passed_, count);
    if (mask_.finds_value_in(bytes)) return false;
    output_ += bytes;
    passed_ += count;
    return true;
}

void CompressedMask::take_over() {
    if (mode_ == Mode::taken_over) return;
    if (mode_ == Mode::past_seam)
        throw Error("a compressed block that is too large to rewrite is cut or holds a secret");
    mode_ = Mode::taken_over;
    coding_->take_over(output_);
}

void CompressedMask::write_kept() {
    coding_->write(kept_.front(), output_);
    kept_bytes_ -= kept_.front().size();
    kept_.pop_front();
}

}  // namespace postern::masking
