#pragma once

#include <optional>

#include "proxy/http/message.hpp"
#include "proxy/route/route.hpp"

namespace postern::proxy {

// If the target is a whole URL, moves its host into the authority, in place of the Host field (RFC 9112, 3.2.2), and
// gives its scheme. The path stays byte for byte. Throws Refusal for a target of no known form.
std::optional<Scheme> split_target(http::RequestHead& head);

// Throws Refusal.
policy::Destination parse_authority(std::string_view authority, std::optional<std::uint16_t> default_port);

}  // namespace postern::proxy
