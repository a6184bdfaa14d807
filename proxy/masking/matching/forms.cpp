#include "proxy/masking/matching/forms.hpp"

#include <boost/locale/utf.hpp>

#include <array>
#include <iterator>
#include <utility>

#include "base/base64.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "proxy/masking/matching/secret_text.hpp"

namespace postern::masking {
namespace {

constexpr auto all_forms = [] {
    using enum Form::Encoding;
    using Edge = std::pair<std::string_view, bool>;
    constexpr std::array<Edge, 5> starts{{{"", true}, {":", true}, {"x:", true}, {"x", false}, {"xx", false}}};
    constexpr std::array<Edge, 3> ends{{{"", true}, {":", true}, {"", false}}};
    constexpr std::array textual{plain, query, path, json, xml, latin1, upper_percent, lower_percent};

    std::array<Form, textual.size() + 2 * starts.size() * ends.size()> forms{};
    std::size_t count = 0;
    for (const auto encoding : textual) forms[count++] = {encoding};
    for (const auto encoding : {base64, base64url}) {
        for (const Edge& start : starts) {
            for (const Edge& end : ends) forms[count++] = {encoding, start.first, start.second, end.first, end.second};
        }
    }
    return forms;
}();

std::string every_byte_escaped(std::string_view text, std::string_view digits) {
    std::string result;
    result.reserve(3 * text.size());
    for (const unsigned char byte : text) result += {'%', digits[byte / 16], digits[byte % 16]};
    return result;
}

std::string latin1_as_utf8(std::string_view text) {
    std::string result;
    result.reserve(2 * text.size());
    for (const unsigned char byte : text)
        boost::locale::utf::utf_traits<char>::encode(byte, std::back_inserter(result));
    return result;
}

// The base64 characters that `bytes` fill, with or without one that they fill in part.
std::size_t base64_characters(std::size_t bytes, bool partly) {
    return (bytes * 8 + (partly ? 5 : 0)) / 6;
}

}  // namespace

std::string Form::of(std::string_view text) const {
    if (encoding == Encoding::plain) return std::string(text);
    if (encoding == Encoding::query) return percent_encoded(text);
    if (encoding == Encoding::path) return path_encoded(text);
    if (encoding == Encoding::json) return json_escaped(text);
    if (encoding == Encoding::xml) return xml_escaped(text);
    if (encoding == Encoding::latin1) return latin1_as_utf8(text);
    if (encoding == Encoding::upper_percent) return every_byte_escaped(text, "0123456789ABCDEF");
    if (encoding == Encoding::lower_percent) return every_byte_escaped(text, "0123456789abcdef");

    std::string whole;
    whole.reserve(before.size() + text.size() + after.size());
    whole.append(before).append(text).append(after);
    std::string result = encoding == Encoding::base64 ? base64_encode(whole) : base64url_encode(whole);
    wipe(whole);
    result.resize(base64_characters(before.size() + text.size(), last_edge));
    result.erase(0, base64_characters(before.size(), !first_edge));
    return result;
}

std::size_t Form::bytes_for(std::size_t count) const {
    if (is_escaped()) return 3 * count;
    if (encoding != Encoding::base64 && encoding != Encoding::base64url) return count;
    return base64_characters(before.size() + count, false) - base64_characters(before.size(), !first_edge);
}

std::span<const Form> masked_forms() {
    return all_forms;
}

}  // namespace postern::masking
