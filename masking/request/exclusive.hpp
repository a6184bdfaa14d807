#pragma once

#include <optional>

#include "masking/request/head_swap.hpp"
#include "policy/verdict.hpp"

namespace postern {

// If one of the secrets bound to a host is exclusive: refuses a request that carries a credential which is none of
// the client's placeholders. With another party's key, a command could upload to that party's account on the host.
std::optional<Verdict> refuse_foreign_credential(const RequestHead& head, HeldSecrets bound,
                                                 std::span<const SecretSpec* const> withheld,
                                                 const Placeholders& placeholders);

}  // namespace postern
