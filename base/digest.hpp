#pragma once

#include <string>
#include <string_view>

namespace postern {

std::string sha1(std::string_view bytes);  // only where a file format demands it
std::string sha256(std::string_view bytes);
std::string sha256_hex(std::string_view bytes);

// Unlike the others, the first call starts OpenSSL's providers, which takes a millisecond or two.
std::string hmac_sha256(std::string_view key, std::string_view message);

}  // namespace postern
