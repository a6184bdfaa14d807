#pragma once

#include <string_view>

// What a credential looks like, by its name or by its value.
namespace postern {

// For a variable: a name with a word such as TOKEN or PASSWORD, or a value that holds a URL with a password.
bool looks_like_credential(std::string_view name, std::string_view value);

// Authorization, X-Api-Key and their like. Real values are put into these, so it is narrower than the test above.
bool is_credential_header(std::string_view name);

// The same for a parameter of a query, such as access_token.
bool is_credential_parameter(std::string_view name);

// The well-known start of a token, such as "ghp_", or nothing.
std::string_view public_prefix(std::string_view value);

}  // namespace postern
