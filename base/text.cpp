#include "base/text.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/core.h>

namespace postern {
namespace {

bool steers_terminal(char32_t point) {
    const bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
    const bool reorders_text = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return control || reorders_text;
}

}  // namespace

std::string lowered(std::string_view text) {
    std::string result(text);
    std::ranges::transform(result, result.begin(), to_lower);
    return result;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split_list(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    while (!text.empty()) {
        const auto end = std::min(text.find(separator), text.size());
        if (const auto part = trimmed(text.substr(0, end)); !part.empty()) parts.push_back(part);
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return parts;
}

std::string printable(std::string_view text) {
    namespace utf = boost::locale::utf;
    std::string result;
    for (const char* at = text.begin(); at != text.end();) {
        const char* next = at;
        const auto point = utf::utf_traits<char>::decode(next, text.end());
        if (point == utf::illegal || point == utf::incomplete || steers_terminal(point)) {
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(*at++));
        } else {
            result.append(at, next);
            at = next;
        }
    }
    return result;
}

}  // namespace postern
