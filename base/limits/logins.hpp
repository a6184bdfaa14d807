#pragma once

#include <chrono>
#include <cstddef>

namespace postern::limits {

// Beside a login, a writable file up to this size is a copy, saved that often. A larger one is mounted.
inline constexpr std::size_t mirrored_file_bytes = std::size_t{256} * 1024;
inline constexpr std::chrono::seconds mirror_interval{2};

}  // namespace postern::limits
