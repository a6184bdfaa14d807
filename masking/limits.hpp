#pragma once

#include <chrono>
#include <cstddef>

namespace postern::limits {

// A shorter value, not counting its well-known prefix, would turn up in replies by chance.
constexpr std::size_t shortest_secret = 8;
constexpr std::size_t longest_secret = std::size_t{16} * 1024;

// A file that a secret comes from, and the values that one `mask_file` pattern may find in it.
constexpr std::size_t secret_file_bytes = std::size_t{1024} * 1024;
constexpr std::size_t secrets_in_one_file = 256;

// Long enough to unlock a password manager.
constexpr std::chrono::seconds secret_command_time{120};

// A refresh that failed is tried again after this long, if `refresh:` is longer.
constexpr std::chrono::seconds secret_refresh_retry{30};

// Values of one secret that stay masked as it is refreshed: the first, and the latest ones.
constexpr std::size_t values_of_one_secret = 16;

// The most that a filter takes in at one step.
constexpr std::size_t mask_piece_bytes = std::size_t{64} * 1024;

// Compressed and decoded bytes that one reply may hold while it waits for the end of a block. zlib's largest block
// decodes to 8.1 MiB.
constexpr std::size_t compressed_hold_bytes = std::size_t{10} * 1024 * 1024;

// 8 MiB, the most that RFC 9659 lets a zstd content encoding use. Brotli's format stops at 16 MiB.
constexpr int zstd_window_log = 23;

// One compressed gRPC message. gRPC's own default is 4 MiB.
constexpr std::size_t compressed_message_bytes = std::size_t{32} * 1024 * 1024;

// A request body up to this size keeps a Content-Length when a swap changes its size. Larger ones are sent chunked.
constexpr std::size_t swapped_body_gather_bytes = std::size_t{1024} * 1024;

// A request body that must be hashed for AWS because its client did not send the hash.
constexpr std::size_t signed_body_bytes = std::size_t{64} * 1024 * 1024;

// The start of a request body that is searched for a placeholder, to explain a 401.
constexpr std::size_t advice_body_bytes = 4096;

}  // namespace postern::limits
