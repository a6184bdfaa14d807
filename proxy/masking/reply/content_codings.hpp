#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "proxy/http/fields.hpp"
#include "proxy/masking/reply/coding.hpp"

namespace postern::masking {

// The coding that a list such as Content-Encoding names; null if it names none. Throws Error if it cannot be read.
std::unique_ptr<Coding> make_coding(std::string_view names);

// Takes the codings that cannot be read out of a request's offers, and returns its Accept-Encoding.
std::string narrow_accepted_codings(http::Fields& fields);

// Whether an Accept-Encoding list names the coding.
bool offers_coding(std::string_view offers, std::string_view name);

// The values of every field of this name, as one list.
std::string joined_values(const http::Fields& fields, std::string_view name);

}  // namespace postern::masking
