#pragma once

#include <cstddef>

namespace postern::limits {

inline constexpr unsigned waiting_calls = 1024;  // blocking connect() calls at once; more wait their turn

}  // namespace postern::limits
