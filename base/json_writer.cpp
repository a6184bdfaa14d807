#include "base/json_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.hpp"

namespace postern {
namespace {

constexpr bool is_beyond_ascii(char letter) {
    return static_cast<unsigned char>(letter) > 0x7f;
}

constexpr bool needs_json_escape(char letter) {
    return static_cast<unsigned char>(letter - ' ') >= 0x7f - ' ' || letter == '"' || letter == '\\';
}

void append_json_ascii(std::string& output, char letter) {
    if (letter == '"' || letter == '\\') {
        output += {'\\', letter};
    } else if (letter == '\n') {
        output += "\\n";
    } else {
        output += fmt::format("\\u{:04x}", int{letter});
    }
}

void append_json_string(std::string& output, std::string_view text) {
    output += '"';
    for (;;) {
        const auto plain = std::ranges::find_if(text, [](char one) { return needs_json_escape(one); }) - text.begin();
        output += text.substr(0, plain);
        text.remove_prefix(plain);
        if (text.empty()) break;
        const auto foreign = std::ranges::find_if_not(text, is_beyond_ascii) - text.begin();
        if (foreign == 0) append_json_ascii(output, text.front());
        for (const char letter : printable(text.substr(0, foreign))) output.append(letter == '\\' ? 2 : 1, letter);
        text.remove_prefix(std::max<std::ptrdiff_t>(foreign, 1));
    }
    output += '"';
}

}  // namespace

JsonObject::JsonObject(std::string& output) : output_(&output) {
    output += '{';
}

JsonObject& JsonObject::text(std::string_view key, std::string_view value) {
    append_json_string(begin_member(key), value);
    return *this;
}

JsonObject& JsonObject::text_if_any(std::string_view key, std::string_view value) {
    return value.empty() ? *this : text(key, value);
}

JsonObject& JsonObject::texts(std::string_view key, std::span<const std::string> values) {
    begin_member(key) += '[';
    for (const auto& value : values) {
        separate();
        append_json_string(*output_, value);
    }
    *output_ += ']';
    return *this;
}

JsonObject& JsonObject::number(std::string_view key, std::uint64_t value) {
    std::array<char, 20> digits{};
    const auto* const end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
    begin_member(key).append(digits.data(), end - digits.data());
    return *this;
}

JsonObject& JsonObject::boolean(std::string_view key, bool value) {
    begin_member(key) += value ? "true" : "false";
    return *this;
}

JsonObject& JsonObject::null(std::string_view key) {
    begin_member(key) += "null";
    return *this;
}

void JsonObject::close() {
    *output_ += '}';
}

void JsonObject::separate() {
    if (output_->back() != '{' && output_->back() != '[') *output_ += ',';
}

std::string& JsonObject::begin_member(std::string_view key) {
    separate();
    *output_ += '"';
    return output_->append(key).append("\":");
}

}  // namespace postern
