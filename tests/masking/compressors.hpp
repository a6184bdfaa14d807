#pragma once

#define ZLIB_CONST
#include <brotli/decode.h>
#include <brotli/encode.h>
#include <zlib.h>
#include <zstd.h>

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/handle.hpp"

namespace postern::testing {

// One way in which an origin may compress, by the libraries' own encoders and decoders.
struct Compressor {
    std::string coding;
    int variant = 0;  // zlib's window bits; for zstd, 1 declares the size and adds a checksum

    // Flushes after each part but the last. Gives the bytes of each.
    std::vector<std::string> compress(const std::vector<std::string>& parts) const {
        if (coding == "br") return with_brotli(parts);
        return coding == "zstd" ? with_zstd(parts) : with_zlib(parts);
    }

    std::string compress_whole(const std::string& text) const { return compress({text}).front(); }

    struct Decoded {
        std::string text;
        bool is_complete = false;  // with every checksum right, and nothing left over
    };

    Decoded decode(std::string_view wire, std::size_t room = 1 << 20) const {
        Decoded result{std::string(room, '\0')};
        std::uint8_t* output = writable_bytes(result.text);
        if (coding == "br") {
            const Handle<BrotliDecoderState, BrotliDecoderDestroyInstance> state(
                BrotliDecoderCreateInstance(nullptr, nullptr, nullptr));
            const std::uint8_t* input = byte_data(wire);
            std::size_t unread = wire.size();
            const auto status = BrotliDecoderDecompressStream(state.get(), &unread, &input, &room, &output, nullptr);
            result.is_complete = status == BROTLI_DECODER_RESULT_SUCCESS && unread == 0;
        } else if (coding == "zstd") {
            const Handle<ZSTD_DCtx, ZSTD_freeDCtx> state(ZSTD_createDCtx());
            ZSTD_inBuffer in{wire.data(), wire.size(), 0};
            ZSTD_outBuffer out{output, room, 0};
            std::size_t status = 1;
            while (in.pos < in.size && !ZSTD_isError(status)) status = ZSTD_decompressStream(state.get(), &out, &in);
            result.is_complete = status == 0;
            room -= out.pos;
        } else {
            z_stream stream{byte_data(wire), static_cast<uInt>(wire.size()), 0, output, static_cast<uInt>(room)};
            inflateInit2(&stream, variant);
            while (inflate(&stream, Z_SYNC_FLUSH) == Z_STREAM_END && !(result.is_complete = stream.avail_in == 0))
                inflateReset(&stream);
            inflateEnd(&stream);
            room = stream.avail_out;
        }
        result.text.resize(result.text.size() - room);
        return result;
    }

private:
    static std::string room_for(const std::string& part) {
        std::string room(part.size() + part.size() / 8 + 256, '\0');
        return room;
    }

    std::vector<std::string> with_zlib(const std::vector<std::string>& parts) const {
        z_stream stream{};
        deflateInit2(&stream, 6, Z_DEFLATED, variant, 1,
                     Z_DEFAULT_STRATEGY);  // with small blocks, so that there are many
        std::vector<std::string> wire;
        for (const std::string& part : parts) {
            std::string& bytes = wire.emplace_back(room_for(part));
            stream.next_in = byte_data(part);
            stream.avail_in = static_cast<uInt>(part.size());
            stream.next_out = writable_bytes(bytes);
            stream.avail_out = static_cast<uInt>(bytes.size());
            deflate(&stream, &part == &parts.back() ? Z_FINISH : Z_SYNC_FLUSH);
            bytes.resize(bytes.size() - stream.avail_out);
        }
        deflateEnd(&stream);
        return wire;
    }

    std::vector<std::string> with_zstd(const std::vector<std::string>& parts) const {
        const Handle<ZSTD_CCtx, ZSTD_freeCCtx> state(ZSTD_createCCtx());
        ZSTD_CCtx_setParameter(state.get(), ZSTD_c_checksumFlag, variant);
        std::size_t size = 0;
        for (const std::string& part : parts) size += part.size();
        if (variant == 1) ZSTD_CCtx_setPledgedSrcSize(state.get(), size);
        std::vector<std::string> wire;
        for (const std::string& part : parts) {
            std::string& bytes = wire.emplace_back(room_for(part));
            ZSTD_inBuffer in{part.data(), part.size(), 0};
            ZSTD_outBuffer out{bytes.data(), bytes.size(), 0};
            ZSTD_compressStream2(state.get(), &out, &in, &part == &parts.back() ? ZSTD_e_end : ZSTD_e_flush);
            bytes.resize(out.pos);
        }
        return wire;
    }

    static std::vector<std::string> with_brotli(const std::vector<std::string>& parts) {
        const Handle<BrotliEncoderState, BrotliEncoderDestroyInstance> state(
            BrotliEncoderCreateInstance(nullptr, nullptr, nullptr));
        BrotliEncoderSetParameter(state.get(), BROTLI_PARAM_QUALITY, 3);
        std::vector<std::string> wire;
        for (const std::string& part : parts) {
            std::string& bytes = wire.emplace_back(room_for(part));
            const std::uint8_t* input = byte_data(part);
            std::uint8_t* output = writable_bytes(bytes);
            std::size_t unread = part.size();
            std::size_t room = bytes.size();
            const auto operation = &part == &parts.back() ? BROTLI_OPERATION_FINISH : BROTLI_OPERATION_FLUSH;
            BrotliEncoderCompressStream(state.get(), operation, &unread, &input, &room, &output, nullptr);
            bytes.resize(bytes.size() - room);
        }
        return wire;
    }
};

inline const std::vector<Compressor> compressors{{"gzip", 31}, {"deflate", 15}, {"deflate", -15},
                                                 {"zstd", 0},  {"zstd", 1},     {"br"}};

}  // namespace postern::testing
