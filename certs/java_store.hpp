#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace postern {

// A Java key store (JKS) with the certificates of `store` and one more. `store` is JKS, or the PKCS #12 without a
// password that JDKs have shipped since 18; Java reads either kind under either name. No result for anything else.
std::optional<std::string> java_store_with(std::string store, std::string_view certificate_der);

}  // namespace postern
