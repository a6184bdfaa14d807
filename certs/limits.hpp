#pragma once

#include <chrono>
#include <cstddef>

namespace postern::limits {

// Leaves that one authority keeps. The one unused for longest goes first, and is made again when needed.
inline constexpr std::size_t cached_leaves = 1024;

// Certificates are dated back this far, for clients whose clock is behind.
inline constexpr std::chrono::days certificate_backdating{7};
inline constexpr std::chrono::days authority_lifetime{3650};
inline constexpr std::chrono::days leaf_lifetime{90};
inline constexpr std::chrono::days leaf_renewal_age{30};

// A bundle or key store. A system's is about 220 KiB.
inline constexpr std::size_t trust_file_bytes = 32U << 20U;

}  // namespace postern::limits
