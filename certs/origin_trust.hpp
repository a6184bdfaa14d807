#pragma once

#include <openssl/types.h>

#include <functional>
#include <string_view>

#include "certs/trust_sources.hpp"

namespace postern::certs {

// For ProxySettings::load_trust. Parses nothing until a certificate is verified, and then only its issuers.
// `also_pem` holds further authorities, such as a gateway's.
std::function<void(SSL_CTX&)> origin_trust(TrustSources sources, std::string_view also_pem = {});

}  // namespace postern::certs
