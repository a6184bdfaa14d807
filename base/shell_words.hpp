#pragma once

#include <span>
#include <string>
#include <string_view>

namespace postern {

// Quotes `word`, if it needs it, so that a shell reads it back as one word.
std::string shell_word(std::string_view word);

std::string shell_line(std::span<const std::string> words);

}  // namespace postern
