#pragma once

#include <cstddef>
#include <filesystem>

namespace postern::gateway {

// What a gateway may buffer unless it is told: limits::buffer_memory_bytes, or half of the machine's memory or of a
// control group's limit if that is less. `root` is where /proc and /sys are.
std::size_t default_buffer_memory(const std::filesystem::path& root = "/");

}  // namespace postern::gateway
