#define ZLIB_CONST
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <optional>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "proxy/masking/reply/coding.hpp"

namespace postern::masking {
namespace {

// RFC 1951, in the wrappers of RFC 1952 and RFC 1950. A seam is the end of a header, a block or a gzip member.
class DeflateCoding final : public Coding {
public:
    DeflateCoding() = default;
    DeflateCoding(const DeflateCoding&) = delete;
    DeflateCoding& operator=(const DeflateCoding&) = delete;
    ~DeflateCoding() override { inflateEnd(&stream_); }

    Step decode(std::string_view wire, std::span<char> plain) override {
        if (!wrapper_ && !start(wire)) return {};
        if (is_complete_) {
            const std::size_t padding = std::min(wire.find_first_not_of('\0'), wire.size());
            if (padding > 0 || wire.empty()) return {.read = padding, .at_seam = padding > 0};
            if (wrapper_ != Wrapper::gzip) throw Error("other data follows its deflate stream");
            inflateReset(&stream_);
        }
        return inflate_block(wire, plain);
    }

    bool is_complete() const override { return is_complete_; }
    bool has_seams() const override { return true; }
    std::size_t window_size() const override { return std::size_t{1} << MAX_WBITS; }

    void mark_seam() override {
        const int unused_bits = is_complete_ ? 0 : stream_.data_type & 7;
        mark_ = {!is_complete_, (8 - unused_bits) % 8, last_byte_, stream_.adler, stream_.total_out};
    }

    void take_over(std::string& wire) override {
        using namespace std::string_view_literals;
        if (mark_.in_stream) return;
        if (wrapper_ == Wrapper::gzip) wire += "\x1f\x8b\x08\0\0\0\0\0\0\xff"sv;
        if (wrapper_ == Wrapper::zlib) wire += "\x78\x01";
        mark_ = {.in_stream = true, .check = wrapper_ == Wrapper::zlib ? 1U : 0U};
    }

    void write(std::string_view plain, std::string& wire) override {
        mark_.check = (wrapper_ == Wrapper::gzip ? crc32_z : adler32_z)(mark_.check, byte_data(plain), plain.size());
        mark_.size += plain.size();
        for (std::size_t at = 0; at < plain.size(); at += largest_block) {
            write_stored_block(plain.substr(at, largest_block), false, wire);
        }
    }

    void end(std::string& wire) override {
        write_stored_block({}, true, wire);
        if (wrapper_ == Wrapper::zlib) append_big_endian(wire, mark_.check, 4);
        if (wrapper_ != Wrapper::gzip) return;
        append_little_endian(wire, mark_.check, 4);
        append_little_endian(wire, mark_.size, 4);
    }

private:
    enum class Wrapper : std::uint8_t { none, zlib, gzip };

    // The writer's state.
    struct Mark {
        bool in_stream = false;
        int used_bits = 0;  // of `byte`, which the client does not have yet
        unsigned char byte = 0;
        uLong check = 0;
        uLong size = 0;
    };

    static constexpr std::size_t largest_block = 0xffff;

    bool start(std::string_view wire) {
        if (wire.size() < 2) return false;
        const auto magic = read_big_endian(wire.substr(0, 2));
        int window_bits = -MAX_WBITS;
        wrapper_ = Wrapper::none;
        if (magic == 0x1f8b || ((magic & 0x8f00) == 0x0800 && magic % 31 == 0)) {
            wrapper_ = magic == 0x1f8b ? Wrapper::gzip : Wrapper::zlib;
            window_bits = MAX_WBITS + 32;
        }
        if (inflateInit2(&stream_, window_bits) != Z_OK) throw Error("no memory to decompress it");
        return true;
    }

    Step inflate_block(std::string_view wire, std::span<char> plain) {
        stream_.next_in = byte_data(wire);
        stream_.avail_in = static_cast<uInt>(wire.size());
        stream_.next_out = reinterpret_cast<Bytef*>(plain.data());
        stream_.avail_out = static_cast<uInt>(plain.size());
        const int result = inflate(&stream_, Z_BLOCK);
        if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
            throw Error(fmt::format("its compressed data is damaged ({})", stream_.msg ? stream_.msg : zError(result)));
        }
        Step step{wire.size() - stream_.avail_in, plain.size() - stream_.avail_out};
        if (step.read > 0) last_byte_ = static_cast<unsigned char>(wire[step.read - 1]);
        is_complete_ = result == Z_STREAM_END;
        const bool between_blocks = (stream_.data_type & 128) != 0;
        const bool in_last_block = (stream_.data_type & 64) != 0;
        if (between_blocks && in_last_block && step.read == 0 && step.written == 0) return inflate_block(wire, plain);
        step.at_seam = is_complete_ || (between_blocks && !in_last_block);
        step.seam_in_byte = !is_complete_ && (stream_.data_type & 7) != 0;
        return step;
    }

    void write_stored_block(std::string_view plain, bool is_last, std::string& wire) {
        const unsigned earlier_bits = mark_.byte & ((1U << mark_.used_bits) - 1);
        append_little_endian(wire, earlier_bits | (is_last ? 1U : 0U) << mark_.used_bits,
                             (mark_.used_bits + 3 + 7) / 8);
        mark_.used_bits = 0;
        append_little_endian(wire, plain.size(), 2);
        append_little_endian(wire, ~plain.size(), 2);
        wire += plain;
    }

    z_stream stream_{};
    std::optional<Wrapper> wrapper_;
    bool is_complete_ = false;
    unsigned char last_byte_ = 0;
    Mark mark_;
};

}  // namespace

std::unique_ptr<Coding> make_deflate_coding() {
    return std::make_unique<DeflateCoding>();
}

}  // namespace postern::masking
