#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>

namespace postern {

using Fuzzers = std::map<std::string_view, int (*)(const std::uint8_t* data, std::size_t size)>;

// By name. CMake writes it.
Fuzzers all_fuzzers();

}  // namespace postern
