#pragma once

#include <cstddef>

namespace postern::limits {

inline constexpr std::size_t listed_names = 4096;    // read from one folder to plan the home folder's view
inline constexpr std::size_t pattern_matches = 128;  // for one entry of configs/home.txt
inline constexpr std::size_t openings = 200;         // each of programs, arguments and downloads: every one is a mount

}  // namespace postern::limits
