#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace postern::masking {

// A way in which a reply may hold a value. The matcher sees through one layer of escapes by itself, so each way in
// which postern writes a value is a form: an origin may escape it again. A stand-in that comes out shorter is padded.
struct Form {
    enum class Encoding : std::uint8_t {
        plain,
        query,
        path,
        json,
        xml,
        latin1,  // its bytes taken for characters, as most servers take a header's
        upper_percent,
        lower_percent,
        base64,
        base64url,
    };

    Encoding encoding = Encoding::plain;

    // In base64 a text starts at one of three places in a group, and shares the characters at its edges with its
    // neighbours. An edge belongs to the form if the neighbour is known: in Basic, a colon or the end.
    std::string_view before;
    bool first_edge = true;
    std::string_view after;
    bool last_edge = true;

    std::string of(std::string_view text) const;

    // How many bytes of the form follow from the first `count` of the text alone.
    std::size_t bytes_for(std::size_t count) const;

    bool is_escaped() const { return encoding == Encoding::upper_percent || encoding == Encoding::lower_percent; }
};

std::span<const Form> masked_forms();

}  // namespace postern::masking
