#pragma once

#include <cstddef>
#include <string>

namespace postern {

// From the kernel, and fit for keys. Throws Error.
std::string random_bytes(std::size_t count);

}  // namespace postern
