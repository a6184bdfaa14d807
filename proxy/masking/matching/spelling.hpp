#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Encoders disagree on which characters to escape and how, so a needle is compared character by character with any
// spelling: "/" also stands for "%2F", "%2f", "\/", "\u002f" and "&#47;".

namespace postern::masking {

// No encoder escapes letters and digits, and the search relies on that for this many bytes of a needle. Later ones
// may be escaped, as respelled() does to keep a length.
constexpr std::size_t anchor_bytes = 19;

constexpr std::size_t longest_escape = 6;  // of one byte

enum class Escapes : std::uint8_t { none, percent, json, both, entities };

struct Comparison {
    std::size_t length = 0;           // of the longest spelling of the needle that the text starts with
    Escapes escapes = Escapes::none;  // those that it uses
    bool undecided = false;           // the text ends inside a spelling
};

// Past the first `checked` bytes of the needle, any character is taken to fit.
Comparison compare_spelled(std::string_view text, std::string_view needle,
                           std::size_t checked = std::string_view::npos);

struct Spelling {
    std::string text;
    std::size_t bytes = 1;  // of the needle
};

// Of the character that `needle` starts with, within the anchor.
std::vector<Spelling> spellings_of_first(std::string_view needle);

bool escapes_a_letter(std::string_view spelling, Escapes escapes);

// `replacement`, escaped until it is as long as the needle's spelling.
std::string respelled(std::string_view replacement, std::string_view spelling, Escapes escapes);

}  // namespace postern::masking
