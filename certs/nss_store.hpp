#pragma once

#include <optional>
#include <span>
#include <string>

namespace postern::certs {

// An NSS certificate database (cert9.db), to be opened read-only, that trusts these authorities, given in DER, for
// servers. No result for none, or for more than 63 KiB of them. Throws Error if one is damaged.
std::optional<std::string> nss_store_of(std::span<const std::string> authorities);

}  // namespace postern::certs
