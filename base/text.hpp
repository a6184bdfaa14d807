#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace postern {

// Letter case is ASCII's throughout: no locale may change a verdict.
constexpr char to_lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter;
}

constexpr bool equals_ignoring_case(std::string_view left, std::string_view right) {
    return std::ranges::equal(left, right, [](char a, char b) { return to_lower(a) == to_lower(b); });
}

std::string lowered(std::string_view text);

std::string_view trimmed(std::string_view text);

// The trimmed parts of a list such as "a, b,,c", without the empty ones.
std::vector<std::string_view> split_list(std::string_view text, char separator = ',');

// Valid UTF-8 on one line that cannot steer a terminal: control characters and stray bytes become \xNN.
std::string printable(std::string_view text);

}  // namespace postern
