#pragma once

#include <string>
#include <string_view>

namespace postern::masking {

constexpr bool is_letter_or_digit(char c) {
    return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
}

std::string to_hex(std::string_view bytes);

// Escapes all but the unreserved characters of RFC 3986.
std::string percent_encoded(std::string_view text);

// The same, but for ":" and "@". A segment may hold them (section 3.3), and routes such as /botID:KEY/ rely on it.
std::string path_encoded(std::string_view text);

// For a text without control characters.
std::string json_escaped(std::string_view text);
std::string xml_escaped(std::string_view text);

// As in a query or a form: "+" is a space. Text with a broken escape is taken as it is.
std::string form_decoded(std::string_view text);

}  // namespace postern::masking
