#pragma once

#include <chrono>
#include <string_view>

// For descriptors that other programs share, and that must therefore stay blocking.
namespace postern {

// Whether a write of up to PIPE_BUF bytes would go through, now or within `time`. An error counts as yes.
bool takes_output(int descriptor, std::chrono::milliseconds time = {});

// Returns false, with the rest unwritten, once the reader has taken nothing for `time`. Throws Error.
bool write_unless_stuck(int descriptor, std::string_view bytes, std::chrono::milliseconds time, std::string_view name);

}  // namespace postern
