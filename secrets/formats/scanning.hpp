#pragma once

#include <cstddef>
#include <string_view>

#include "base/error.hpp"
#include "base/limits.hpp"

// What the readers share.
namespace postern::secrets {

// `part` points into `whole`.
inline std::size_t offset_in(std::string_view whole, std::string_view part) {
    return static_cast<std::size_t>(part.data() - whole.data());
}

// Like text.find(quote), but with `has_escapes` it passes over what follows a backslash.
inline std::size_t find_closing(std::string_view text, std::string_view quote, bool has_escapes) {
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == quote.front() && text.substr(at).starts_with(quote)) return at;
        if (has_escapes && text[at] == '\\') ++at;
    }
    return std::string_view::npos;
}

inline void check_depth(std::size_t depth) {
    if (depth > limits::filtered_file_depth) throw Error("it is nested too deeply");
}

}  // namespace postern::secrets
