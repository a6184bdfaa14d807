#include <brotli/decode.h>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/handle.hpp"
#include "proxy/masking/reply/coding.hpp"

namespace postern::masking {
namespace {

// RFC 7932. The decoder does not tell where a block ends, so the writer can only start from the beginning.
class BrotliCoding final : public Coding {
public:
    BrotliCoding() {
        if (!decoder_) throw Error("no memory to decompress it");
    }

    Step decode(std::string_view wire, std::span<char> plain) override {
        if (is_complete() && !wire.empty()) throw Error("other data follows its brotli stream");
        const std::uint8_t* input = byte_data(wire);
        auto* output = reinterpret_cast<std::uint8_t*>(plain.data());
        std::size_t unread = wire.size();
        std::size_t room = plain.size();
        const auto result = BrotliDecoderDecompressStream(decoder_.get(), &unread, &input, &room, &output, nullptr);
        if (result == BROTLI_DECODER_RESULT_ERROR) throw Error("its brotli data is damaged");
        return {wire.size() - unread, plain.size() - room};
    }

    bool is_complete() const override { return BrotliDecoderIsFinished(decoder_.get()) != 0; }
    bool has_seams() const override { return false; }
    std::size_t window_size() const override { return largest_window; }
    void mark_seam() override {}

    // The window's size, then an empty block of metadata that fills the byte.
    void take_over(std::string& wire) override { wire += '\x0c'; }

    void write(std::string_view plain, std::string& wire) override {
        constexpr std::size_t largest_block = 0x10000;
        constexpr std::size_t uncompressed = 1 << 19;
        for (std::size_t at = 0; at < plain.size(); at += largest_block) {
            const std::string_view block = plain.substr(at, largest_block);
            append_little_endian(wire, (block.size() - 1) << 3 | uncompressed, 3);
            wire += block;
        }
    }

    // An empty last block.
    void end(std::string& wire) override { wire += '\x03'; }

private:
    static constexpr std::size_t largest_window = 16UL << 20U;  // the decoder does not tell what the stream chose

    Handle<BrotliDecoderState, BrotliDecoderDestroyInstance> decoder_{
        BrotliDecoderCreateInstance(nullptr, nullptr, nullptr)};
};

}  // namespace

std::unique_ptr<Coding> make_brotli_coding() {
    return std::make_unique<BrotliCoding>();
}

}  // namespace postern::masking
