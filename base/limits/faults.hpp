#pragma once

#include <chrono>
#include <cstddef>

// What keeps one client, reply or fault from taking the others down.
namespace postern::limits {

// All that a process may buffer. One client may have half of it. A gateway takes at most half of its own limit.
inline constexpr std::size_t buffer_memory_bytes = 512UL << 20U;
// What a transfer buffers, and an HTTP/2 stream is promised, while its client is short of memory.
inline constexpr std::size_t short_buffer_bytes = 16UL * 1024;
// For a request to wait until its client has memory again.
inline constexpr std::chrono::seconds memory_wait_time{30};
// For a body that must be read whole: to wait for memory, then to arrive, and to pause on the way.
inline constexpr std::chrono::minutes gather_time{10};
inline constexpr std::chrono::seconds gather_pause_time{60};
// Decoding and masking for one client, before the loop's other clients get their turn.
inline constexpr std::chrono::milliseconds work_slice{2};
// What a filter decodes at one step.
inline constexpr std::size_t decoded_step_bytes = 128UL * 1024;

// How often a connection is looked at while a new request on it has had no sign of life.
inline constexpr std::chrono::milliseconds origin_check_interval{2500};
// If not even TCP answers for this long, such requests fail or are sent again. Earlier ones get the longer time.
inline constexpr std::chrono::seconds unreachable_origin_time{10};
inline constexpr std::chrono::seconds unreachable_origin_time_for_earlier{90};
// Lookups under way on one event loop, abandoned ones included. One client may have half of them.
inline constexpr std::size_t lookup_threads = 2048;

// For a pipe, socket or terminal to take some of the audit log.
inline constexpr std::chrono::seconds audit_write_time{20};
// A gateway whose event loop has stood still for this long is not ready, and then ends.
inline constexpr std::chrono::seconds stalled_loop_time{4};
inline constexpr std::chrono::seconds dead_loop_time{30};
// For a gateway to close its connections and its log, and for a refresh to stop.
inline constexpr std::chrono::seconds gateway_exit_time{10};
inline constexpr std::chrono::seconds refresh_stop_time{1};

}  // namespace postern::limits
