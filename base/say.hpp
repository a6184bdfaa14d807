#pragma once

#include <string_view>

namespace postern {

// Writes "postern: LINE" to stderr for each line of `text`, made printable. Text from a peer may hold line breaks:
// pass it through printable() first.
void say(std::string_view text);

}  // namespace postern
