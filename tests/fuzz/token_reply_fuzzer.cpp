#include <cstdlib>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "proxy/masking/request/agent_identity.hpp"
#include "proxy/masking/vault/vault.hpp"
#include "secrets/logins/login_file.hpp"
#include "secrets/logins/minted.hpp"

namespace {

using namespace postern;

// A reply is refused, or none of its tokens is left in what the client gets.
void check_token_reply(std::string_view body, masking::Issuer issuer) try {
    const masking::TokenCall call{std::make_shared<policy::SecretSpec>(policy::SecretSpec{.name = "A"}), issuer};
    const auto keyring = std::make_shared<masking::Keyring>(std::vector<masking::Secret>());
    masking::WholeReply reply{.body = std::string(body)};
    reply.head.status = 200;
    secrets::add_reply_tokens(call, reply, *keyring);
    const masking::TokenReply real(body, issuer);
    const masking::TokenReply shown(masking::Vault(keyring).mask(reply.body), issuer);
    for (const auto& token : real.tokens()) {
        for (const auto& other : shown.tokens())
            if (token.value == other.value && token.name != "accesskeyid") std::abort();
    }
    if (issuer == masking::Issuer::aws) return;
    // Whatever the server says, the login file stays JSON.
    const secrets::LoginFile file("a.json", R"({"access_token": "a", "refreshToken": "b", "expiresAt": 1})");
    const auto saved = file.renewed("#0", real);
    if (!secrets::LoginFile("a.json", saved).value_of("#0", "refreshtoken")) std::abort();
} catch (const Error&) {
    return;
}

// As a login file, and as the reply that has a task's id.
void check_agent_identity(std::string_view text) try {
    const auto identity = masking::AgentIdentity::in(text);
    if (!identity) return;
    const auto shown = masking::AgentIdentity::in(masking::with_stand_in_identity(std::string(text), text));
    if (!shown || shown->runtime_id != identity->runtime_id) std::abort();
    if (!masking::unsealed_task(text, identity->key.reveal()).starts_with(R"({"task_id":")")) std::abort();
} catch (const Error&) {
    return;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    for (const auto issuer : {masking::Issuer::oauth, masking::Issuer::aws})
        check_token_reply(as_text({data, size}), issuer);
    check_agent_identity(as_text({data, size}));
    try {
        const masking::TokenForm form(as_text({data, size}));
        if (masking::TokenForm(form.text()).find("refresh_token") != form.find("refresh_token")) std::abort();
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
