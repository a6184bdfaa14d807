#pragma once

#include <filesystem>

namespace postern::audit {

// Writes the log `from` to the new file `to` with its traffic counted by run, hour, host and outcome. Other lines stay
// as they are, and so does the time of the last change. Throws Error.
void condense_log(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace postern::audit
