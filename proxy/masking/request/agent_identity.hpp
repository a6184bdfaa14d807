#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "proxy/masking/request/head_swap.hpp"

// Codex's `agent_identity` is an Ed25519 key, with which it registers a task and signs each request. The command signs
// with a stand-in, and postern signs again with the real key.
namespace postern::masking {

struct AgentIdentity {
    SecretText written;  // as the file has it: the key, or a JWT with the key among its claims
    SecretText key;
    std::string runtime_id;

    // That of a login file, if it has one that Codex could use.
    static std::optional<AgentIdentity> in(std::string_view login);
};

// `copy` of the file `login`, with the stand-in key. An identity that is not understood is left out.
std::string with_stand_in_identity(std::string copy, std::string_view login);

// The identity for which an Authorization field speaks, if it is one of these.
const UsableSecret* identity_asserted(std::string_view authorization, UsableSecrets secrets);

void sign_agent_assertion(http::RequestHead& head, UsableSecrets secrets, UsedSecrets& used);

// The body of a request for a task.
std::string task_registration(const UsableSecret& identity);

// Its reply, with the task's id unsealed. The id is of no use without the key. Throws Error.
std::string unsealed_task(std::string_view reply, std::string_view key);

}  // namespace postern::masking
