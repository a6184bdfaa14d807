#include "proxy/masking/matching/encoding.hpp"

#include <boost/algorithm/hex.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <algorithm>

#include "policy/request_path.hpp"

namespace postern::masking {

std::string to_hex(std::string_view bytes) {
    return boost::algorithm::hex_lower(std::string(bytes));
}

std::string percent_encoded(std::string_view text) {
    return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string path_encoded(std::string_view text) {
    return boost::urls::encode(text, boost::urls::unreserved_chars + boost::urls::grammar::lut_chars(":@"));
}

std::string json_escaped(std::string_view text) {
    std::string result;
    result.reserve(2 * text.size());  // growing would leave copies of a secret behind
    for (const char c : text) {
        if (c == '"' || c == '\\') result += '\\';
        result += c;
    }
    return result;
}

std::string xml_escaped(std::string_view text) {
    constexpr std::string_view special = "<>&\"'";
    std::string result;
    result.reserve(5 * text.size());
    for (const char c : text) {
        if (special.find(c) == std::string_view::npos) {
            result += c;
        } else {
            result.append("&#").append(std::to_string(c)) += ';';
        }
    }
    return result;
}

std::string form_decoded(std::string_view text) {
    std::string spaced(text);
    std::ranges::replace(spaced, '+', ' ');
    return policy::percent_decoded(spaced).value_or(spaced);
}

}  // namespace postern::masking
