#pragma once

#include <string>
#include <string_view>

namespace postern {

// At most `bytes` of it, and never half a character.
constexpr std::string_view start_of(std::string_view text, std::size_t bytes) {
    while (bytes > 0 && bytes < text.size() && (static_cast<unsigned char>(text[bytes]) & 0xc0U) == 0x80) --bytes;
    return text.substr(0, bytes);
}

// The same, with "…" where something was left out.
inline std::string abridged(std::string_view text, std::size_t bytes) {
    return std::string(start_of(text, bytes)) + (text.size() > bytes ? "…" : "");
}

}  // namespace postern
