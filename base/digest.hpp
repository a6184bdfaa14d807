#pragma once

#include <string>
#include <string_view>

namespace postern {

// By Nettle: OpenSSL's first digest loads its providers, which would add a millisecond or two to a launch.
std::string sha1(std::string_view bytes);  // only where a file format demands it
std::string sha256(std::string_view bytes);
std::string sha256_hex(std::string_view bytes);

}  // namespace postern
