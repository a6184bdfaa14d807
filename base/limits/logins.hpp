#pragma once

#include <chrono>
#include <cstddef>

// Calls that return tokens.
namespace postern::limits {

inline constexpr std::size_t token_request_bytes = std::size_t{256} * 1024;
inline constexpr std::size_t token_reply_bytes = std::size_t{256} * 1024;  // also once it is decoded
inline constexpr std::size_t tokens_in_one_reply = 16;

// Of the tokens that servers minted during a run, the latest so many stay usable and masked.
inline constexpr std::size_t minted_tokens = 256;

inline constexpr std::size_t token_calls_at_once = 16;
inline constexpr std::chrono::seconds token_call_time{60};

// How long a renewal waits for another run's, and a refused one for the tool outside to save a newer login.
inline constexpr std::chrono::seconds login_lock_time{70};
inline constexpr std::chrono::milliseconds login_settle_time{1000};

// An AWS profile's keys are read again this often, unless `refresh:` says otherwise.
inline constexpr std::chrono::seconds aws_profile_refresh{600};

// A preset's `key_in` file, which holds much else.
inline constexpr std::size_t key_in_file_bytes = std::size_t{64} * 1024 * 1024;

}  // namespace postern::limits
