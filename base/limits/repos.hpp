#pragma once

#include <chrono>
#include <cstddef>

// What is read of a request to a code host before it is judged.
namespace postern::limits {

inline constexpr std::size_t push_command_bytes = 4UL << 20U;  // about 30,000 refs
inline constexpr std::size_t judged_json_bytes = 8UL << 20U;   // also of the replies that postern reads
inline constexpr std::size_t graphql_nesting = 64;
inline constexpr std::size_t repo_lookups = 32;  // ids that one request may write to
inline constexpr std::chrono::seconds repo_lookup_time{30};

}  // namespace postern::limits
