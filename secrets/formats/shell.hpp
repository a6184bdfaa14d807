#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "secrets/formats/setting.hpp"

namespace postern::secrets {

enum class Shell : std::uint8_t { posix, fish };

// A script's assignments, the items of its loops and the files that it sources. Throws Error.
Settings read_shell(std::string_view text, Shell shell);

struct WordPart {
    std::string_view text;  // without quotes
    bool is_literal;        // or else an expansion, such as $HOME or $(date)
};

// Takes apart a value that read_shell() gave.
std::vector<WordPart> parts_of_word(std::string_view word, Shell shell);

}  // namespace postern::secrets
