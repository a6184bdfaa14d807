#pragma once

#include <cstdlib>

namespace postern {

inline void require(bool property) {
    if (!property) std::abort();
}

}  // namespace postern
