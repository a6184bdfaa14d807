#pragma once

#include <optional>

#include "policy/verdict.hpp"
#include "proxy/masking/request/head_swap.hpp"
#include "proxy/masking/vault/vault.hpp"

namespace postern::masking {

// If one of the secrets bound to a host is exclusive: refuses a request that carries a credential which is none of
// the client's placeholders. With another party's key, a command could upload to that party's account on the host.
std::optional<policy::Verdict> refuse_foreign_credential(const http::RequestHead& head, UsableSecrets bound,
                                                         std::span<const policy::SecretSpec* const> withheld,
                                                         const Placeholders& placeholders);

// Where the request has such a credential, in words, whether or not any secret is bound to its host.
std::optional<std::string> find_foreign_credential(const http::RequestHead& head, const Vault& vault);

}  // namespace postern::masking
