#pragma once

#include <chrono>
#include <cstddef>

namespace postern::limits {

inline constexpr unsigned waiting_calls = 1024;  // blocking connect() calls at once; more wait their turn
inline constexpr std::size_t openings_in_a_turn = 256;
inline constexpr std::chrono::seconds let_in_time{5};  // for a client to finish a handshake that the gate let in
inline constexpr std::chrono::seconds server_hint_interval{1};
inline constexpr std::size_t server_hints = 3;
inline constexpr std::size_t jdks_in_a_folder = 32;

}  // namespace postern::limits
