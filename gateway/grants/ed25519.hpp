#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Keys and signatures are the raw bytes of RFC 8032. All of these throw Error if OpenSSL fails.
namespace postern::gateway::ed25519 {

constexpr std::size_t key_size = 32;
constexpr std::size_t signature_size = 64;

std::string public_key_of(std::string_view private_key);
std::string sign(std::string_view private_key, std::string_view message);
bool verify(std::string_view public_key, std::string_view message, std::string_view signature);

}  // namespace postern::gateway::ed25519
