#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace postern::policy {

enum class SearchDepth : std::uint8_t { of_pattern, any };

// The paths below `folder` that end in `pattern`, sorted. A * in it stays within one name. Follows no link. At any
// depth it enters no .git or node_modules. Throws Error if it cannot look everywhere else.
std::vector<std::filesystem::path> find_paths(const std::filesystem::path& folder, const std::string& pattern,
                                              SearchDepth depth);

}  // namespace postern::policy
