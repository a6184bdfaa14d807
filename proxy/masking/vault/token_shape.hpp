#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "proxy/masking/matching/secret_text.hpp"

namespace postern::masking {

// How many characters of `value` its placeholder does not keep.
std::size_t hidden_characters(std::string_view value);

// The "USER:PASSWORD" that `value` holds in base64, with or without "Basic " before it. Otherwise empty.
SecretText login_inside(std::string_view value);

// A text as long as `value` that passes the checks clients make on such tokens. It follows from `seed` and from the
// value's shape alone, and has that shape itself, so a placeholder is its own placeholder.
std::string placeholder_for(std::string_view value, std::string_view seed);

// The same, but a JWT keeps all except its signature. Its claims are no secret, and clients act on them.
std::string placeholder_with_claims(std::string_view value, std::string_view seed);

// A random one, which stands for nothing and needs no escape in any file.
std::string placeholder_for_nothing(std::string_view value);

}  // namespace postern::masking
