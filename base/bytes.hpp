#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace postern {

// Between strings and the unsigned bytes that C libraries want.
inline const std::uint8_t* byte_data(std::string_view text) {
    return reinterpret_cast<const std::uint8_t*>(text.data());
}

inline std::uint8_t* writable_bytes(std::string& text) {
    return reinterpret_cast<std::uint8_t*>(text.data());
}

inline std::string_view as_text(std::span<const std::uint8_t> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace postern
