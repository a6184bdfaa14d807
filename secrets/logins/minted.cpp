#include "secrets/logins/minted.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "proxy/masking/vault/snapshot.hpp"

namespace postern::secrets {
namespace {

// Those of a renewed login are there already, by way of its file.
std::vector<masking::Secret> new_secrets(const masking::TokenCall& call, const masking::TokenReply& reply,
                                         const masking::Snapshot& snapshot) {
    // An id alone is no credential, and lists of keys have many.
    const auto is_secret = [](const auto& token) { return token.name != "accesskeyid"; };
    if (std::ranges::none_of(reply.tokens(), is_secret)) return {};
    std::vector<masking::Secret> secrets;
    for (const auto& token : reply.tokens()) {
        const auto is_same = [&](const masking::Secret& other) {
            return other.spec->name == call.spec->name && other.value.reveal() == token.value;
        };
        const auto role = masking::role_of_token(token.name);
        const bool is_of_pair = role == masking::SecretRole::aws_key_id || role == masking::SecretRole::aws_secret_key;
        if (!is_of_pair && (std::ranges::any_of(snapshot.secrets, is_same) || std::ranges::any_of(secrets, is_same)))
            continue;
        secrets.push_back({.spec = call.spec, .role = role, .value = masking::SecretText(std::string(token.value))});
    }
    return secrets;
}

// With no fields if it cannot be read.
masking::TokenReply fields_of_reply(const masking::WholeReply& reply) try {
    return {reply.body, masking::Issuer::oauth};
} catch (const Error&) {
    return {"", masking::Issuer::oauth};
}

}  // namespace

void mend_refusal(masking::WholeReply& reply) {
    const auto fields = fields_of_reply(reply);
    const auto error = fields.find("error").value_or("");
    if (reply.head.status / 100 != 2 || error.empty() || !fields.tokens().empty()) return;
    reply.body = serialize(
        boost::json::object{{"error", error}, {"error_description", fields.find("errordescription").value_or("")}});
    reply.head = {};
    reply.head.status = 400;
    reply.head.fields.add("Content-Type", "application/json");
}

std::string advice_on_renewal(const masking::TokenCall& call, const masking::WholeReply& reply) {
    const auto fields = fields_of_reply(reply);
    const int status = reply.head.status;
    const auto error = fields.find("error").value_or("");
    const bool is_refusal =
        status == 400 || status == 401 || status == 403 || (status / 100 == 2 && fields.tokens().empty());
    if (!is_refusal || error == "temporarily_unavailable" || error == "server_error" || error == "slow_down") return {};
    const auto file = policy::file_of(call.spec->from).native();
    if (error == "invalid_client" || error == "incorrect_client_credentials") {
        return fmt::format(
            "the server refused the client that renews {} ({}): check the client's id and secret. A secret in {} must "
            "match the `pattern`, and one elsewhere needs the same `oauth:`",
            call.spec->name, error, file);
    }
    return fmt::format(
        "the server refused to renew {} ({}): log in again, outside postern. A run that goes on takes the new login "
        "from {}",
        call.spec->name, status, file);
}

void add_reply_tokens(const masking::TokenCall& call, masking::WholeReply& reply, masking::Keyring& keyring) try {
    const masking::TokenReply read(reply.body, call.issuer);
    if (reply.head.status / 100 == 3) throw Error("it is a redirect");
    // Its token may be there under a name that postern does not know.
    if (reply.head.status / 100 == 2 && read.tokens().empty()) throw Error("no token was found in it");
    if (read.tokens().size() > limits::tokens_in_one_reply) throw Error("it has too many tokens");
    for (const auto& [name, value] : read.tokens()) {
        if (const auto obstacle = masking::why_not_maskable(value))
            throw Error(fmt::format("its {} cannot be masked: {}", printable(name.substr(0, 40)), *obstacle));
    }
    keyring.add_minted(new_secrets(call, read, *keyring.snapshot()));
    reply.body = read.text();
} catch (const Error& error) {
    throw Error(
        fmt::format("its reply ({}) may have tokens in it, and is not passed on: {}", reply.head.status, error.what()));
}

}  // namespace postern::secrets
