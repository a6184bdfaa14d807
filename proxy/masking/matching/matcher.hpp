#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "proxy/masking/matching/secret_text.hpp"
#include "proxy/masking/matching/spelling.hpp"

namespace postern::masking {

struct Needle {
    SecretText text;  // of four bytes or more
    // How many of its first bytes decide whether the end of a text may be its start; see undecided_from().
    std::size_t telling_bytes = std::string_view::npos;
    bool is_escaped = false;  // it is all escapes already, so only this spelling is sought
};

struct Match {
    std::size_t at = 0;
    std::size_t length = 0;
    std::size_t needle = 0;  // its index
    Escapes escapes = Escapes::none;
};

// Finds any of its needles, in any spelling, in one pass whose cost hardly depends on their number.
//
// Needles are long, so it reads only four bytes in every sixteen. Each occurrence has one such sample among its first
// bytes, and a bit table tells whether a sample is such a piece of any needle. Safe to share between threads.
class Matcher {
public:
    explicit Matcher(std::vector<Needle> needles = {});
    Matcher(const Matcher&) = delete;
    Matcher& operator=(const Matcher&) = delete;
    ~Matcher();

    // The leftmost, and of those the longest.
    std::optional<Match> find(std::string_view text) const;

    // Where the end of `text` starts to be something that more bytes could make a needle; otherwise its size.
    //
    // Holding bytes back shows whoever times the stream that they passed this test. Were it exact, they could guess
    // a secret byte by byte. So past a needle's telling bytes, any character that a secret may hold passes.
    std::size_t undecided_from(std::string_view text) const;

    // No match is longer.
    std::size_t longest_spelling() const { return longest_escape * longest_; }

private:
    // Four bytes of some needle's spelling.
    struct Gram {
        std::uint32_t bytes;
        std::uint32_t offsets;  // bit N: they may stand N bytes after its start
    };

    // Says for certain only that a number is not in it.
    class BitTable {
    public:
        explicit BitTable(std::size_t count = 0);
        void add(std::uint32_t number) { words_[slot(number) / 64] |= std::uint64_t{1} << slot(number) % 64; }
        bool may_have(std::uint32_t number) const { return (words_[slot(number) / 64] >> slot(number) % 64 & 1) != 0; }
        void wipe();

    private:
        std::uint32_t slot(std::uint32_t number) const { return (number * 0x9e3779b1U) >> shift_; }

        std::vector<std::uint64_t> words_;
        int shift_;
    };

    void add_needle(std::uint32_t needle);
    void index_grams();
    std::span<const std::uint32_t> needles_starting(std::string_view text) const;
    Comparison compare(std::string_view text, std::size_t needle, std::size_t checked) const;
    std::optional<Match> match_around(std::string_view text, std::size_t sample_at, std::uint32_t sample) const;
    std::size_t earliest_start(std::string_view text) const;

    std::vector<Needle> needles_;
    std::size_t stride_;
    std::size_t longest_ = 0;
    std::vector<Gram> grams_;  // sorted
    BitTable gram_table_;
    BitTable first_pairs_;  // the first two bytes of each spelling
    std::array<std::vector<std::uint32_t>, 256> starting_with_;
    std::array<bool, 256> may_be_in_needle_{};
};

}  // namespace postern::masking
