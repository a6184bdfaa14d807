#pragma once

#include <cstddef>
#include <string_view>

namespace postern::proxy {

// Reads a binary message from the front. Reading past the end gives zeros and empty text, and is remembered.
class WireReader {
public:
    explicit WireReader(std::string_view bytes) : rest_(bytes) {}

    std::string_view bytes(std::size_t count) {
        if (count > rest_.size()) {
            ran_out_ = true;
            rest_ = {};
            return {};
        }
        const auto taken = rest_.substr(0, count);
        rest_.remove_prefix(count);
        return taken;
    }

    // In network order.
    std::size_t number(std::size_t width) {
        std::size_t value = 0;
        for (const char byte : bytes(width)) value = value << 8U | static_cast<unsigned char>(byte);
        return value;
    }

    // Bytes that follow their own length.
    std::string_view counted(std::size_t width) { return bytes(number(width)); }

    std::string_view rest() const { return rest_; }
    bool ran_out() const { return ran_out_; }

private:
    std::string_view rest_;
    bool ran_out_ = false;
};

}  // namespace postern::proxy
