#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/limits.hpp"
#include "proxy/masking/reply/coding.hpp"

namespace postern::masking {
namespace {

std::uint32_t read_little_endian(std::string_view bytes) {
    return static_cast<std::uint32_t>(read_big_endian(std::string(bytes.rbegin(), bytes.rend())));
}

// RFC 8878. The library is fed one header or block at a time, because it does not tell where they end.
class ZstdCoding final : public Coding {
public:
    ZstdCoding() {
        if (!decoder_) throw Error("no memory to decompress it");
        ZSTD_DCtx_setParameter(decoder_.get(), ZSTD_d_windowLogMax, limits::zstd_window_log);
    }

    Step decode(std::string_view wire, std::span<char> plain) override {
        if (!has_output_ && (wire.empty() || (part_left_ == 0 && !start_part(wire)))) return {};
        const std::string_view part = wire.substr(0, part_left_);
        ZSTD_inBuffer input{part.data(), part.size(), 0};
        ZSTD_outBuffer output{plain.data(), plain.size(), 0};
        const std::size_t result = ZSTD_decompressStream(decoder_.get(), &output, &input);
        if (ZSTD_isError(result))
            throw Error(fmt::format("its zstd data cannot be read ({})", ZSTD_getErrorName(result)));
        part_left_ -= input.pos;
        has_output_ = output.pos == output.size;
        if (frame_) frame_->add({plain.data(), output.pos});
        const bool at_seam = part_left_ == 0 && !has_output_;
        if (at_seam && ends_frame_) frame_.reset();
        return {input.pos, output.pos, at_seam};
    }

    bool is_complete() const override { return part_left_ == 0 && !frame_; }
    bool has_seams() const override { return true; }
    std::size_t window_size() const override { return ZSTD_sizeof_DCtx(decoder_.get()); }
    void mark_seam() override { written_ = frame_; }
    void take_over(std::string& /*wire*/) override {}

    // The frame that was taken over may have declared its size. What goes beyond that gets a frame of ours.
    void write(std::string_view plain, std::string& wire) override {
        constexpr std::size_t largest_block = 1024;  // no window is smaller
        while (!plain.empty()) {
            if (written_ && written_->bytes_left == 0) end(wire);
            if (!written_) start_own_frame(wire);
            const auto block = plain.substr(0, std::min<std::uint64_t>(largest_block, written_->bytes_left));
            append_little_endian(wire, block.size() << 3, 3);
            wire += block;
            written_->add(block);
            plain.remove_prefix(block.size());
        }
    }

    void end(std::string& wire) override {
        if (!written_) start_own_frame(wire);
        append_little_endian(wire, 1, 3);  // an empty last block
        if (written_->has_checksum) append_little_endian(wire, XXH64_digest(&written_->hash), 4);
        written_.reset();
    }

private:
    struct Frame {
        std::uint64_t bytes_left = ZSTD_CONTENTSIZE_UNKNOWN;  // which is more than any stream has
        bool has_checksum = false;
        XXH64_state_t hash{};

        void add(std::string_view plain) {
            bytes_left -= plain.size();
            if (has_checksum) XXH64_update(&hash, plain.data(), plain.size());
        }
    };

    // These return false if they need more input.
    bool start_part(std::string_view wire) { return frame_ ? start_block(wire) : start_frame(wire); }

    bool start_frame(std::string_view wire) {
        if (wire.size() < 8) return false;  // no frame is shorter
        const std::uint32_t magic = read_little_endian(wire.substr(0, 4));
        ends_frame_ = (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
        if (ends_frame_) {
            part_left_ = std::size_t{8} + read_little_endian(wire.substr(4, 4));
            return true;
        }
        if (magic != ZSTD_MAGICNUMBER) throw Error("it is not zstd data");
        const auto flags = static_cast<unsigned char>(wire[4]);
        const std::size_t dictionary_bytes = std::array{0, 1, 2, 4}[flags & 3];
        const bool has_window = (flags & 0x20) == 0;
        const std::size_t size_bytes = std::array{has_window ? 0 : 1, 2, 4, 8}[flags >> 6];
        const std::size_t header_bytes = 5 + (has_window ? 1 : 0) + dictionary_bytes + size_bytes;
        if (wire.size() < header_bytes) return false;
        part_left_ = header_bytes;
        frame_ = Frame{ZSTD_getFrameContentSize(wire.data(), header_bytes), (flags & 4) != 0};
        XXH64_reset(&frame_->hash, 0);
        return true;
    }

    bool start_block(std::string_view wire) {
        if (wire.size() < 3) return false;
        const std::uint32_t header = read_little_endian(wire.substr(0, 3));
        const bool repeats_one_byte = (header >> 1 & 3) == 1;
        ends_frame_ = (header & 1) != 0;
        part_left_ = 3 + (repeats_one_byte ? 1 : header >> 3) + (ends_frame_ && frame_->has_checksum ? 4 : 0);
        return true;
    }

    void start_own_frame(std::string& wire) {
        append_little_endian(wire, ZSTD_MAGICNUMBER, 6);  // then no flags, and the smallest window
        written_ = Frame{};
    }

    Handle<ZSTD_DCtx, ZSTD_freeDCtx> decoder_{ZSTD_createDCtx()};
    std::optional<Frame> frame_;    // being read
    std::optional<Frame> written_;  // the writer's
    std::size_t part_left_ = 0;
    bool ends_frame_ = false;
    bool has_output_ = false;
};

}  // namespace

std::unique_ptr<Coding> make_zstd_coding() {
    return std::make_unique<ZstdCoding>();
}

}  // namespace postern::masking
