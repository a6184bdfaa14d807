#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>

#include "proxy/masking/reply/coding.hpp"
#include "proxy/masking/vault/value_mask.hpp"

namespace postern::masking {

// Masks a compressed body, and leaves it in its coding.
//
// The origin's own bytes are passed on, each block once it has been decoded and found clean. A server ends a block
// whenever it flushes, so streams stay live. At the first real value the stream is taken over at the last seam that
// was passed on, and the rest is written afresh.
class CompressedMask final : public http::BodyFilter {
public:
    // What to do when the next seam is out of reach.
    struct Situation {
        bool client_decodes = false;  // so other bytes with the same content are as good
        bool may_be_live = false;     // so nothing may wait for the body's end
    };

    CompressedMask(ValueMask mask, std::unique_ptr<Coding> coding, Situation situation);

    std::string_view next(std::string_view& input) override;
    bool has_more() const override { return has_more_; }
    std::string_view finish() override;
    std::size_t memory() const override;

private:
    enum class Mode : std::uint8_t {
        passing,     // up to the last seam
        past_seam,   // passing too, but the client has part of a block, so the stream cannot be taken over
        taken_over,  // writing
    };

    bool advance(std::string_view& input);
    bool would_stall() const;
    void decode_step();
    void keep(std::string_view masked);
    void reach_seam(bool in_byte);
    void stay_within_limit();
    bool pass_on(std::size_t count);
    void take_over();
    void write_kept();

    ValueMask mask_;
    std::unique_ptr<Coding> coding_;
    Situation situation_;
    Mode mode_ = Mode::passing;
    std::string wire_;  // compressed: the bytes from `passed_` to `read_` are decoded but not passed on
    std::size_t passed_ = 0;
    std::size_t read_ = 0;
    std::deque<std::string> kept_;  // what they decode to, masked
    std::size_t kept_bytes_ = 0;
    std::uint64_t decoded_ = 0;
    bool has_more_ = false;
    bool needs_input_ = true;
    bool is_flushed_ = false;
    bool input_ended_ = false;
    bool output_ended_ = false;
    std::string output_;
    std::array<char, std::size_t{32} * 1024> plain_;
};

}  // namespace postern::masking
