#pragma once

#include <filesystem>
#include <string_view>

namespace postern {

// Readers see the old content or the new, never a part. A link is followed, and a file keeps its permissions; a new
// one is for the user alone. Not for a place that a fenced command can write. Throws Error.
void replace_file(const std::filesystem::path& path, std::string_view content);

}  // namespace postern
