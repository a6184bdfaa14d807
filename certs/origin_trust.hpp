#pragma once

#include <openssl/types.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "certs/tool_authorities.hpp"
#include "certs/trust_sources.hpp"

namespace postern::certs {

// For ProxySettings::load_trust. Parses nothing until a certificate is verified, and then only its issuers.
// `also_pem` holds further authorities, such as a gateway's.
std::function<void(SSL_CTX&)> origin_trust(TrustSources sources, std::string_view also_pem = {},
                                           std::vector<ToolAuthority> of_tools = {});

// After a handshake that failed over the peer's certificate: why, and the fix if its authority is unknown.
std::string why_untrusted(const SSL& session);

}  // namespace postern::certs
