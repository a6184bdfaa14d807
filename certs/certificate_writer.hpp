#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "certs/name_scope.hpp"
#include "certs/signing_key.hpp"

namespace postern::certs {

// Both give DER, and follow RFC 5280 closely enough for the strictest verifiers.
std::string write_authority_certificate(const SigningKey& key, const NameScope& scope,
                                        std::chrono::system_clock::time_point now);
std::string write_leaf_certificate(const SigningKey& issuer, const policy::Host& host, std::string_view public_point,
                                   std::chrono::system_clock::time_point now);

}  // namespace postern::certs
