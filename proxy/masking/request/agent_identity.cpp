#include "proxy/masking/request/agent_identity.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>
#include <sodium.h>

#include <algorithm>

#include "base/base64.hpp"
#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/utc_time.hpp"

namespace postern::masking {
namespace {

namespace json = boost::json;

constexpr std::string_view assertion_scheme = "AgentAssertion ";
constexpr std::string_view stand_in_key = "MC4CAQAwBQYDK2VwBCIEIPlaceholderPlaceholderPlaceholderPlaceholde";

// Empty unless the text is one.
json::object object_in(std::string_view text) {
    boost::system::error_code error;
    auto value = json::parse(text, error);
    return value.is_object() ? std::move(value.get_object()) : json::object();
}

json::object object_in_base64url(std::string_view encoded) {
    std::string text(encoded);
    std::ranges::replace(text, '-', '+');
    std::ranges::replace(text, '_', '/');
    return object_in(SecretText(base64_decode(text).value_or("")).reveal());
}

std::string text_member(const json::object& object, std::string_view name) {
    const auto* const value = object.if_contains(name);
    return value && value->is_string() ? std::string(value->get_string()) : std::string();
}

json::object identity_record(const json::object& login) {
    if (const auto* const record = login.if_contains("agent_identity"); record && record->is_object())
        return record->get_object();
    const SecretText jwt(text_member(login, "agent_identity"));
    const auto parts = split_list(jwt.reveal(), '.');
    return parts.size() == 3 ? object_in_base64url(parts[1]) : json::object();
}

// As libsodium wants it; empty unless it is an Ed25519 key in PKCS #8 (RFC 8410).
SecretText signing_key_in(std::string_view base64) {
    constexpr std::string_view algorithm{"\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20", 11};
    constexpr std::size_t seed_at = 16;
    const SecretText der(base64_decode(base64).value_or(""));
    if (der.reveal().size() < seed_at + crypto_sign_SEEDBYTES || !der.reveal().substr(5).starts_with(algorithm))
        return SecretText("");
    std::string public_key(crypto_sign_PUBLICKEYBYTES, '\0');
    std::string key(crypto_sign_SECRETKEYBYTES, '\0');
    if (::sodium_init() < 0 || ::crypto_sign_seed_keypair(writable_bytes(public_key), writable_bytes(key),
                                                          byte_data(der.reveal().substr(seed_at))) != 0)
        throw Error("cannot load the agent identity's key");
    return SecretText(std::move(key));
}

// With postern's own time, so that the command cannot have signatures made for later.
json::object signed_now(const UsableSecret& identity, const std::string& subject) {
    const auto now = time_text(std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
    const auto message = fmt::format("{}:{}", subject, now);
    std::string signature(crypto_sign_BYTES, '\0');
    if (::crypto_sign_detached(writable_bytes(signature), nullptr, byte_data(message), message.size(),
                               byte_data(signing_key_in(identity.value()).reveal())) != 0)
        throw Error("cannot sign for the agent identity");
    return {{"timestamp", now}, {"signature", base64_encode(signature)}};
}

json::object assertion_in(std::string_view authorization) {
    if (!authorization.starts_with(assertion_scheme)) return {};
    return object_in_base64url(authorization.substr(assertion_scheme.size()));
}

}  // namespace

std::optional<AgentIdentity> AgentIdentity::in(std::string_view login) {
    if (login.find("\"agent_identity\"") == std::string_view::npos) return std::nullopt;
    const auto file = object_in(login);
    const auto record = identity_record(file);
    const SecretText jwt(text_member(file, "agent_identity"));
    const SecretText key(text_member(record, "agent_private_key"));
    if (signing_key_in(key.reveal()).reveal().empty()) return std::nullopt;
    return AgentIdentity{jwt.reveal().empty() ? key : jwt, key, text_member(record, "agent_runtime_id")};
}

// A JWT becomes a record, as Codex would check its signature.
std::string with_stand_in_identity(std::string copy, std::string_view login) {
    auto file = object_in(copy);
    if (!file.contains("agent_identity")) return copy;
    json::object record{{"agent_private_key", stand_in_key}};
    const auto real = identity_record(object_in(login));
    for (const std::string_view name : {"agent_runtime_id", "account_id", "chatgpt_user_id", "email", "plan_type",
                                        "chatgpt_account_is_fedramp", "task_id", "issuer_origin"})
        if (const auto* const value = real.if_contains(name)) record[name] = *value;
    file["agent_identity"] = AgentIdentity::in(login) ? json::value(std::move(record)) : json::value();
    return serialize(file);
}

const UsableSecret* identity_asserted(std::string_view authorization, UsableSecrets secrets) {
    const auto id = text_member(assertion_in(authorization), "agent_runtime_id");
    const auto found = std::ranges::find_if(secrets, [&](const UsableSecret* usable) {
        return !id.empty() && usable->secret->role == SecretRole::agent_key && usable->secret->group == id;
    });
    return found == secrets.end() ? nullptr : *found;
}

void sign_agent_assertion(http::RequestHead& head, UsableSecrets secrets, UsedSecrets& used) {
    const auto authorization = head.fields.find("authorization").value_or("");
    const auto* const identity = identity_asserted(authorization, secrets);
    if (!identity) return;
    const auto task = text_member(assertion_in(authorization), "task_id");
    auto assertion = signed_now(*identity, fmt::format("{}:{}", identity->secret->group, task));
    assertion["agent_runtime_id"] = identity->secret->group;
    assertion["task_id"] = task;
    head.fields.remove("authorization");
    head.fields.add("Authorization", std::string(assertion_scheme) + base64url_encode(serialize(assertion)));
    used.add(*identity);
}

std::string task_registration(const UsableSecret& identity) {
    return serialize(signed_now(identity, identity.secret->group));
}

std::string unsealed_task(std::string_view reply, std::string_view key) {
    const auto fields = object_in(reply);
    const auto either = [&](std::string_view name, std::string_view other) {
        return text_member(fields, text_member(fields, name).empty() ? other : name);
    };
    auto task = either("task_id", "taskId");
    const auto box = base64_decode(either("encrypted_task_id", "encryptedTaskId")).value_or("");
    if (task.empty() && box.size() > crypto_box_SEALBYTES) {
        std::string own(crypto_box_SECRETKEYBYTES, '\0');
        std::string public_key(crypto_box_PUBLICKEYBYTES, '\0');
        task.resize(box.size() - crypto_box_SEALBYTES);
        if (::crypto_sign_ed25519_sk_to_curve25519(writable_bytes(own), byte_data(signing_key_in(key).reveal())) != 0 ||
            ::crypto_scalarmult_base(writable_bytes(public_key), byte_data(own)) != 0 ||
            ::crypto_box_seal_open(writable_bytes(task), byte_data(box), box.size(), byte_data(public_key),
                                   byte_data(own)) != 0)
            task.clear();
        wipe(own);
    }
    if (task.empty()) throw Error("its reply has no task for this agent identity");
    return serialize(json::object{{"task_id", task}});
}

}  // namespace postern::masking
