#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace postern {

std::string base64_encode(std::string_view bytes);

// RFC 4648, section 5, without padding.
std::string base64url_encode(std::string_view bytes);

// Nothing if the text is not base64. Its padding may be left off.
std::optional<std::string> base64_decode(std::string_view text);

}  // namespace postern
