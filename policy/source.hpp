#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace postern::policy {

// Where a setting was made. Decide by the kind: the text is for people.
struct Source {
    enum class Kind : std::uint8_t { none, file, preset, option, approval, built_in, gateway };

    Kind kind = Kind::none;  // that of a default
    std::string text;        // "policy.yaml:3", "preset npm:5", "--write"

    static Source option(std::string_view name) { return {Kind::option, std::string(name)}; }

    explicit operator bool() const { return kind != Kind::none; }
};

}  // namespace postern::policy

template <>
struct fmt::formatter<postern::policy::Source> {
    static constexpr auto parse(format_parse_context& context) { return context.begin(); }
    static auto format(const postern::policy::Source& source, format_context& context) {
        return fmt::format_to(context.out(), "{}", source.text);
    }
};
