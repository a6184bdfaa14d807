#pragma once

#include <chrono>
#include <cstddef>

namespace postern::limits {

inline constexpr std::size_t head_bytes = 128UL * 1024;  // of a request or reply head, and of trailers
inline constexpr std::size_t head_fields = 1000;
inline constexpr std::size_t interim_replies = 100;  // 1xx replies to one request
inline constexpr std::size_t client_hello_bytes = 64UL * 1024;
inline constexpr std::size_t client_hello_reads = 4096;      // each parses the hello anew
inline constexpr std::size_t connections = 16384;            // from clients, on one event loop
inline constexpr std::size_t unadmitted_connections = 1024;  // of those, the ones that have shown no grant yet
inline constexpr std::size_t http2_streams = 256;            // at once, on one connection
inline constexpr std::size_t http2_first_window = 256UL * 1024;
inline constexpr std::size_t http2_largest_window = 8UL << 20U;
inline constexpr std::size_t http2_spare_window = 16UL << 20U;  // what all the windows of a connection may grow by
inline constexpr std::size_t http2_unsent_frames = 8192;
inline constexpr std::size_t idle_origin_connections = 512;  // on one event loop
inline constexpr std::size_t replayable_body_bytes = 64UL * 1024;
inline constexpr std::size_t stand_in_names = 65536;
inline constexpr std::size_t parallel_lookups = 256;
inline constexpr std::size_t cached_lookups = 4096;

inline constexpr std::chrono::seconds handshake_time{30};  // for a client to finish a greeting or a request head
inline constexpr std::chrono::seconds dial_time{30};       // for a lookup, a connection and its handshakes
inline constexpr std::chrono::minutes idle_client_time{15};
inline constexpr std::chrono::seconds idle_client_time_in_drain{2};
inline constexpr std::chrono::seconds idle_origin_time{30};
inline constexpr std::chrono::minutes silent_origin_time{60};  // with a request open
inline constexpr std::chrono::minutes half_closed_time{15};    // of silence, after a client has ended its side
inline constexpr std::chrono::seconds linger_time{10};         // for last bytes to leave
inline constexpr std::chrono::seconds last_dial_time{2};       // after the command's end, for bytes that it left behind
inline constexpr std::chrono::seconds first_request_time{5};   // where a terminated client may not be speaking HTTP
inline constexpr std::chrono::seconds lookup_cache_time{10};
inline constexpr std::chrono::seconds lookup_time_behind_proxy{2};  // after which the name is left to the proxy

}  // namespace postern::limits
