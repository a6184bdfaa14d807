#pragma once

#include <chrono>
#include <cstddef>

namespace postern::limits {

// A grant travels in a request's head, in base64 once more. This leaves room for some 200 rules.
inline constexpr std::size_t grant_bytes = 8192;
inline constexpr std::size_t grant_subject_bytes = 256;
inline constexpr std::chrono::days grant_lifetime{366};

// How far an issuer's clock may be ahead of a gateway's. The end of a grant has no such leeway.
inline constexpr std::chrono::seconds grant_clock_skew{60};

inline constexpr std::size_t key_file_bytes = 16384;

// Grants whose state one loop keeps although they have no connection open, and for how long.
inline constexpr std::size_t idle_grants = 4096;
inline constexpr std::chrono::seconds idle_grant_time{60};

// The admin port serves probes and a scraper. Past this many connections, the oldest is closed.
inline constexpr std::size_t admin_connections = 64;
inline constexpr std::size_t admin_request_bytes = 8192;
inline constexpr std::chrono::seconds admin_request_time{5};

// A worker's first question to a gateway.
inline constexpr std::chrono::seconds gateway_answer_time{10};
inline constexpr std::size_t gateway_answer_bytes = 1U << 20U;

}  // namespace postern::limits
