#pragma once

#include <chrono>
#include <cstddef>

namespace postern::limits {

// Beyond these, a shell line runs as it is, with no entry.
inline constexpr std::size_t shell_nesting = 32;
inline constexpr std::size_t shell_line_bytes = 131071;  // once split; the kernel's limit on one argument

// An agent's commands.
inline constexpr std::size_t commands_at_once = 512;
inline constexpr std::size_t commands_below_one = 64;  // at once, started by one command and by those that it started
inline constexpr std::size_t command_request_bytes = std::size_t{8} << 20U;
inline constexpr std::size_t command_descriptors = 64;
inline constexpr int command_descriptor_number = 511;
inline constexpr std::chrono::seconds message_pause{10};        // within one message from another process
inline constexpr std::chrono::seconds commands_end_time{5};     // for their logs, once the agent has ended
inline constexpr std::chrono::milliseconds straggler_time{50};  // what outlives a command by more is in the background
inline constexpr std::size_t agent_settings_bytes = std::size_t{64} << 20U;
inline constexpr std::size_t shared_ports = 64;  // of one command
inline constexpr std::chrono::milliseconds shared_ports_interval{40};

}  // namespace postern::limits
