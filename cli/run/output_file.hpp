#pragma once

#include <filesystem>

#include "base/fd.hpp"
#include "launcher/writable_places.hpp"

namespace postern {

// Like places.open_for_writing(). But a name such as /dev/stderr or /dev/fd/3 gives a copy of that descriptor, as in a
// shell: it may be a socket or another user's pipe, and a file behind it has other output to keep. Throws Error.
Fd open_output(const std::filesystem::path& path, int flags, unsigned permissions, const WritablePlaces& places);

}  // namespace postern
