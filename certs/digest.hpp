#pragma once

#include <string>
#include <string_view>

namespace postern {

// As bytes. Unlike OpenSSL's, these have no start-up cost.
std::string sha1(std::string_view bytes);  // only where a file format demands it
std::string sha256(std::string_view bytes);

}  // namespace postern
