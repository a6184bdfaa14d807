#pragma once

#include <optional>
#include <span>
#include <string>

namespace postern::certs {

// A Java key store (JKS) with the certificates of `store` and those added, in DER. `store` is JKS, or the PKCS #12
// without a password that JDKs have shipped since 18; Java reads either kind under either name. No result for anything
// else.
std::optional<std::string> java_store_with(std::string store, std::span<const std::string> added);

}  // namespace postern::certs
