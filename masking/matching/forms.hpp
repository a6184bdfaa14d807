#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace postern {

// A way in which a reply may hold a value. Texts of one length have one length in each form but XML and HTML,
// where a stand-in is padded.
struct Form {
    enum class Encoding : std::uint8_t { plain, upper_percent, lower_percent, xml, html, base64, base64url };

    Encoding encoding = Encoding::plain;

    // In base64 a text starts at one of three places in a group, and shares the characters at its edges with its
    // neighbours. An edge belongs to the form if the neighbour is known: in Basic, a colon or the end.
    std::string_view before;
    bool first_edge = true;
    std::string_view after;
    bool last_edge = true;

    std::string of(std::string_view text) const;

    // How many bytes of the form it takes to spell the first `count` of the text.
    std::size_t bytes_for(std::size_t count) const;

    bool is_escaped() const { return encoding == Encoding::upper_percent || encoding == Encoding::lower_percent; }
};

std::span<const Form> masked_forms();

}  // namespace postern
