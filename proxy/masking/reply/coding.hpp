#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace postern::masking {

// A content coding: a decoder, and a writer that can take the compressed stream over at a seam. The writer stores
// its input without compressing it, since the client is near and the CPU is not free.
class Coding {
public:
    struct Step {
        std::size_t read = 0;
        std::size_t written = 0;
        bool at_seam = false;       // all read so far is decoded, and blocks of another writer may follow it
        bool seam_in_byte = false;  // the last byte read is partly of the next block

        bool needs_input() const { return read == 0 && written == 0 && !at_seam; }
    };

    virtual ~Coding() = default;

    // Stops at each seam. Throws Error for damaged input.
    virtual Step decode(std::string_view wire, std::span<char> plain) = 0;
    virtual bool is_complete() const = 0;
    virtual bool has_seams() const = 0;

    // The most that the decoder's window can come to, as far as the stream has said.
    virtual std::size_t window_size() const = 0;

    // Makes the seam just reached, in place of the stream's start, the one where take_over() begins.
    virtual void mark_seam() = 0;

    // These append to `wire`.
    virtual void take_over(std::string& wire) = 0;
    virtual void write(std::string_view plain, std::string& wire) = 0;
    virtual void end(std::string& wire) = 0;
};

std::unique_ptr<Coding> make_deflate_coding();  // as gzip, as zlib or bare, whichever the stream turns out to be
std::unique_ptr<Coding> make_brotli_coding();
std::unique_ptr<Coding> make_zstd_coding();

inline void append_little_endian(std::string& wire, std::uint64_t number, int bytes) {
    for (int byte = 0; byte < bytes; ++byte) wire += static_cast<char>(number >> (8 * byte));
}

inline void append_big_endian(std::string& wire, std::uint64_t number, int bytes) {
    while (bytes-- > 0) wire += static_cast<char>(number >> (8 * bytes));
}

inline std::uint64_t read_big_endian(std::string_view bytes) {
    std::uint64_t number = 0;
    for (const unsigned char byte : bytes) number = number << 8 | byte;
    return number;
}

}  // namespace postern::masking
