#pragma once

#include <cstddef>

namespace postern::limits {

constexpr std::size_t entries_under_wildcard = 1'000'000;  // looked at for one path with **

}  // namespace postern::limits
