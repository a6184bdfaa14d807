#include "base/base64.hpp"

#include <boost/beast/core/detail/base64.hpp>

#include <algorithm>

namespace postern {

namespace base64 = boost::beast::detail::base64;

std::string base64_encode(std::string_view bytes) {
    std::string text(base64::encoded_size(bytes.size()), '\0');
    base64::encode(text.data(), bytes.data(), bytes.size());
    return text;
}

std::string base64url_encode(std::string_view bytes) {
    std::string text = base64_encode(bytes);
    std::erase(text, '=');
    std::ranges::replace(text, '+', '-');
    std::ranges::replace(text, '/', '_');
    return text;
}

std::optional<std::string> base64_decode(std::string_view text) {
    std::string bytes(text.size(), '\0');
    const auto [written, taken] = base64::decode(bytes.data(), text.data(), text.size());
    if (text.find_first_not_of('=', taken) != std::string_view::npos) return std::nullopt;
    bytes.resize(written);
    return bytes;
}

}  // namespace postern
