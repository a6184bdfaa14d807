#pragma once

#include <string_view>

namespace postern {

// Writes "postern: LINE" to stderr for each line of `text`, made printable. Text from a peer may hold line breaks:
// pass it through printable() first. It gives up on a stderr that nobody reads.
void say(std::string_view text);

// Not if stderr is full: for news that is not worth a wait, or room in a pipe that the audit log may share.
void say_if_read(std::string_view text);

}  // namespace postern
